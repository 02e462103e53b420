"""Running the built program from a benchmark."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
PRESET = os.environ.get("TANDEM_BUILD") or "default"
BUILD = ROOT / ("build" if PRESET == "default" else f"build-{PRESET}")
# In the GPU kit, these scripts lie in an installed prefix.
PROGRAM = ROOT / "bin/tandem" if (ROOT / "bin/tandem").exists() else BUILD / "bin/tandem"
GO2 = ROOT / "plugins/tasks/robots/go2.xml"
GO2_TASK = "go2_joystick_flat"
T = TypeVar("T")


def run_json(*command: object, **environment: str) -> Any:
    """Runs a command that prints one JSON document."""
    words = [str(word) for word in command]
    output = subprocess.check_output(words, env={**os.environ, **environment})
    return json.loads(output)


def tandem(*args: object) -> Any:
    return run_json(PROGRAM, *args, "--json")


@dataclass
class Cost:
    steps: int
    seconds: float  # start-up included
    peak_bytes: int  # of the resident set


def train_cost(*flags: object) -> Cost:
    # A child's ru_maxrss starts from its parent's size, so GNU time stands between them.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        result = run_json("time", "-f%M", "-o", usage.name, PROGRAM, "train", *flags, "--json")
        return Cost(result["env_steps"], time.perf_counter() - start, 1024 * int(usage.read()))


@contextmanager
def temporary_run(
    *flags: object, launcher: Sequence[object] = (), timeout: float | None = None
) -> Iterator[Path]:
    """Trains quietly, and gives the run's folder."""
    with tempfile.TemporaryDirectory() as run:
        words = [str(word) for word in (*launcher, PROGRAM, "train", *flags, "--out", run)]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, timeout=timeout)
        yield Path(run)


def read_metrics(run: Path) -> list[dict[str, float]]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def training_seconds(run: Path, *flags: object) -> float:
    """Trains on the CPU, unless the folder holds a finished run. Start-up does not count."""
    if not (run / "report.html").exists():
        shutil.rmtree(run, ignore_errors=True)
        tandem("train", *flags, "--device", "cpu", "--out", run)
    last = read_metrics(run)[-1]
    if last["iteration"] < json.loads((run / "manifest.json").read_text())["iterations"]:
        tandem("train", "--resume", run)
    return read_metrics(run)[-1]["seconds"]


def train_metrics(
    *flags: object, launcher: Sequence[object] = (), timeout: float | None = None
) -> list[dict[str, float]]:
    with temporary_run(*flags, launcher=launcher, timeout=timeout) as run:
        return read_metrics(run)


def map_over_cores(measure: Callable[[str], T], names: Iterable[str], threads: int) -> list[T]:
    """Measures as many at a time as fill the cores, if each takes `threads`."""
    with ThreadPoolExecutor(max((os.cpu_count() or 1) // threads, 1)) as pool:
        return list(pool.map(measure, names))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def ratio_quartiles(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Quartiles of the per-round ratios."""
    return statistics.quantiles([a / b for a, b in zip(ours, theirs, strict=True)])


def print_ratios(subject: str, rates: dict[str, list[float]]) -> None:
    """Each runner's median rate, and the subject's ratio to it, round by round."""
    for name, theirs in rates.items():
        line = f"  {name:<12}{statistics.median(theirs):8.0f} steps/s"
        if name != subject:
            low, median, high = ratio_quartiles(rates[subject], theirs)
            line += f"  {subject} is {median:.2f}x (quartiles {low:.2f} and {high:.2f})"
        print(line, flush=True)
