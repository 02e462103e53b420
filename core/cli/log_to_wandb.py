"""Logs a run's metrics.jsonl to Weights & Biases as it grows, until standard input closes.

Its arguments are a project and a run folder. With none, it prints what keeps it from logging.
"""

import json
import os
import select
import sys
import uuid
from pathlib import Path


def find_problem() -> str:
    try:
        import wandb
    except ImportError as error:
        return f"{error}; install it with `{sys.executable} -m pip install wandb`"
    settings = wandb.setup().settings
    if settings.mode in ("offline", "dryrun", "disabled"):
        return ""
    try:
        if wandb.login(verify=False):
            return ""
    except wandb.Error:
        pass
    return "not logged in; run `wandb login`, or set WANDB_MODE=offline"


def follow(project: str, folder: Path) -> None:
    import wandb

    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A resumed run keeps its id.
    id_file = folder / "wandb/run_id"
    if not id_file.exists():
        id_file.parent.mkdir(exist_ok=True)
        id_file.write_text(uuid.uuid4().hex[:12])
    with (
        wandb.init(
            project=project,
            name=os.environ.get("WANDB_NAME", folder.resolve().name),
            id=id_file.read_text(),
            resume="allow",
            dir=folder,
            config=json.loads((folder / "manifest.json").read_bytes()),
        ) as run,
        (folder / "metrics.jsonl").open("rb") as metrics,
    ):
        first, pending, has_ended = run.step, b"", False
        while not has_ended:
            has_ended = bool(select.select([sys.stdin], [], [], 1)[0])
            *lines, pending = (pending + metrics.read()).split(b"\n")
            for line in map(json.loads, lines):
                if line["iteration"] >= first:
                    run.log(line, step=line["iteration"], commit=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        follow(sys.argv[1], Path(sys.argv[2]))
    elif problem := find_problem():
        print(problem)
        sys.exit(1)
