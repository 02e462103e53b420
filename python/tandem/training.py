"""Training and scoring from Python."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tandem import _arguments
from tandem._arguments import PathLike, Settings
from tandem._program import COMMAND, environment
from tandem.errors import InputError, TandemError

_WRONG_INPUT = 2


@dataclass(frozen=True)
class TrainResult:
    run: Path
    export: Path  # the folder with policy.onnx and policy.json
    device: str
    finished: bool  # false if `max_seconds` ended it
    iteration: int
    env_steps: int
    seconds: float

    def metrics(self) -> list[dict[str, float]]:
        """A dict for each iteration."""
        return [json.loads(line) for line in (self.run / "metrics.jsonl").read_bytes().splitlines()]


def _relay(lines: Iterable[str], quiet: bool) -> str:
    """Shows progress on sys.stderr, where a notebook sees it. Returns the error message, if any."""
    error = ""
    for line in lines:
        if error or line.startswith("error: "):
            error += line
        elif not quiet:
            print(line, end="", file=sys.stderr, flush=True)
    return error.removeprefix("error: ").strip()


def _run(arguments: list[str | bytes], quiet: bool) -> Any:
    # The child has its own session, so it gets each interrupt once, forwarded from here.
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [*COMMAND, *arguments],
            stdout=output,
            stderr=subprocess.PIPE,
            errors="replace",
            # A single rank, even under a launcher. It saves and stops if this process is killed.
            env=environment() | {"TANDEM_COMM": "none", "TANDEM_PARENT": str(os.getpid())},
            start_new_session=True,
        ) as process,
    ):
        try:
            error = _relay(process.stderr or [], quiet)
        except BaseException:
            process.send_signal(signal.SIGINT)
            _relay(process.stderr or [], quiet)
            raise
        if status := process.wait():
            kind = InputError if status == _WRONG_INPUT else TandemError
            raise kind(error or f"tandem ended with status {status}")
        output.seek(0)
        return json.load(output)


def _flags(texts: Settings, numbers: Settings, settings: Settings | None) -> list[str | bytes]:
    """Those whose value is None are left out."""
    flags: list[str | bytes] = [
        f"--{name}=".encode() + _arguments.path_bytes(name, text)
        for name, text in texts.items()
        if text is not None
    ]
    flags += [f"--{assignment}" for assignment in _arguments.assignments(None, numbers)]
    return flags + [f"--set={assignment}" for assignment in _arguments.assignments(settings, {})]


def train(
    task: PathLike | None = None,
    *,
    manifest: PathLike | None = None,
    algo: str | None = None,
    sim: str | None = None,
    device: str | None = None,
    preset: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    num_envs: int | None = None,
    iterations: int | None = None,
    max_seconds: float | None = None,
    init_from: PathLike | None = None,
    teacher: PathLike | None = None,
    terms: PathLike | None = None,
    resume: PathLike | None = None,
    out: PathLike | None = None,
    wandb: str | None = None,
    settings: Settings | None = None,
    quiet: bool = False,
) -> TrainResult:
    """Runs `tandem train`, whose flags these are, and returns when it ends.

    It runs in a process of its own, so this one's torch, threads and GPU state do not matter. After
    a KeyboardInterrupt the run is saved, and `resume` continues it.
    """
    arguments: list[str | bytes] = ["train", "--json"]
    texts = {"task": task, "algo": algo, "sim": sim, "device": device, "preset": preset}
    texts["wandb"] = wandb
    runs = {
        "init-from": init_from,
        "teacher": teacher,
        "terms": terms,
        "resume": resume,
        "out": out,
    }
    numbers = {"seed": seed, "threads": threads, "envs": num_envs, "iterations": iterations}
    arguments += _flags(texts | runs, {**numbers, "max-seconds": max_seconds}, settings)
    if manifest is not None:
        arguments.append(_arguments.path_bytes("manifest", Path(manifest).absolute()))

    result = _run(arguments, quiet)
    folders = [Path(result[key]).absolute() for key in ("run", "export")]
    others = {
        key: result[key] for key in ("device", "finished", "iteration", "env_steps", "seconds")
    }
    return TrainResult(folders[0], folders[1], **others)


def evaluate(
    run: PathLike,
    *,
    sim: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    num_envs: int | None = None,
    terms: PathLike | None = None,
    trajectories: PathLike | None = None,
    settings: Settings | None = None,
) -> dict[str, Any]:
    """Runs `tandem eval` on a run, a checkpoint or an export, and returns its scores."""
    texts = {"sim": sim, "terms": terms, "trajectories": trajectories}
    flags = _flags(texts, {"seed": seed, "threads": threads, "envs": num_envs}, settings)
    folder = _arguments.path_bytes("run", Path(run).absolute())
    return dict(_run(["eval", "--json", *flags, folder], quiet=False))
