"""Everything to measure on a machine with a GPU. It needs only Python's standard library.

Each stage has a time limit, and each result goes into OUT/results.txt as soon as it is known.
Flags that it does not know go to every `tandem train`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from common import PROGRAM, ROOT, tandem, train_metrics

ALGORITHMS = ["ppo", "appo", "fastsac", "flashsac", "fasttd3"]
# They hold the warm-up, APPO's growing batches, and the captures.
SETTLING_ITERATIONS = 3
GRAPH_GOAL, BUSY_GOAL = 2.0, 0.9


@dataclass
class Timing:
    """Milliseconds for each cycle."""

    whole: float
    collect: float
    learn: float
    steps_per_s: float

    @property
    def busy(self) -> float:
        return max(self.collect, self.learn) / self.whole


class Bench:
    def __init__(self, args: argparse.Namespace, train_flags: list[str]) -> None:
        self.out: Path = args.out
        self.algorithms: list[str] = args.algos
        self.iterations: int = args.timed_iterations
        self.flags = ["--device", args.device, *train_flags]
        self.deadline = 0.0
        self.device: str = self.manifest("ppo")["accelerator"]["plugin"]

    def say(self, line: str) -> None:
        print(line, flush=True)
        with (self.out / "results.txt").open("a") as results:
            print(line, file=results)

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.001)

    def manifest(self, algorithm: str) -> Any:
        with tempfile.TemporaryDirectory() as run:
            tandem("train", *self.flags, "--algo", algorithm, "--iterations", 0, "--out", run)
            return json.loads(Path(run, "manifest.json").read_text())

    def run_stage(self, stage: str, seconds: float) -> bool:
        self.say(f"\n== {stage} on {self.device} ==")
        self.deadline = time.monotonic() + seconds
        try:
            getattr(self, stage)()
        except subprocess.TimeoutExpired:
            self.say(f"{stage} ran out of time; run the rest with --algos")
            return False
        except subprocess.CalledProcessError as failure:
            self.say(f"{stage} failed: {failure}")
            return False
        return True

    def time(self, algorithm: str, cycles: int, *settings: str) -> Timing:
        lines = train_metrics(
            *self.flags,
            *("--algo", algorithm, "--iterations", SETTLING_ITERATIONS + self.iterations),
            *(f"--set={setting}" for setting in settings),
            timeout=self.seconds_left(),
        )
        before, timed = lines[SETTLING_ITERATIONS - 1], lines[SETTLING_ITERATIONS:]
        seconds = timed[-1]["seconds"] - before["seconds"]
        to_ms = 1000 / (len(timed) * cycles)
        return Timing(
            whole=to_ms * seconds,
            collect=to_ms * sum(line["time/collect"] for line in timed),
            learn=to_ms * sum(line["time/learn"] for line in timed),
            steps_per_s=(timed[-1]["env_steps"] - before["env_steps"]) / seconds,
        )

    def conformance(self) -> None:
        command = [str(PROGRAM), "plugin", "check", self.device]
        check = subprocess.run(command, capture_output=True, text=True, timeout=self.seconds_left())
        self.say(check.stdout + check.stderr)
        if check.returncode != 0:
            sys.exit("The device failed its checks, so its times would mean nothing.")

    def cycles(self) -> None:
        eager, in_turns = "accelerator.graphs=false", "pipeline.overlap=false"
        for algorithm in self.algorithms:
            variants = {"in turns, eager": [in_turns, eager], "in turns, graphs": [in_turns]}
            if algorithm != "ppo":
                variants |= {"overlapped, eager": [eager], "overlapped, graphs": []}
            variants["inference on the device"] = ["pipeline.inference=device"]
            cycles = int(self.manifest(algorithm)["algorithm"].get("cycles", 1))
            times = {}
            for name, given in variants.items():
                one = times[name] = self.time(algorithm, cycles, *given)
                self.say(
                    f"{algorithm:9}{name:24}{one.whole:8.1f} ms a cycle:"
                    f" {one.collect:.1f} collecting, {one.learn:.1f} learning"
                )
            ratio = times["in turns, eager"].learn / times["in turns, graphs"].learn
            goal = f" ({verdict(ratio, GRAPH_GOAL)})" if algorithm == "fastsac" else ""
            self.say(f"{algorithm}: graphs are {ratio:.2f} times as fast as eager updates{goal}")
            if overlapped := times.get("overlapped, graphs"):
                busy = overlapped.busy
                self.say(
                    f"{algorithm}: the slower side is {busy:.0%} busy ({verdict(busy, BUSY_GOAL)})"
                )

    def walking(self) -> None:
        for algorithm in self.algorithms:
            with tempfile.TemporaryDirectory() as run:
                command = [
                    PROGRAM,
                    "train",
                    *self.flags,
                    "--algo",
                    algorithm,
                    "--out",
                    run,
                    "--json",
                ]
                start = time.perf_counter()
                output = subprocess.check_output(
                    list(map(str, command)), timeout=self.seconds_left()
                )
                seconds = time.perf_counter() - start
                result, score = json.loads(output), tandem("eval", run)
                shutil.make_archive(str(self.out / algorithm), "zip", result["export"])
            self.say(
                f"{algorithm}: {result['env_steps']} steps in {seconds:.1f} s, start-up included;"
                f" linear error {score['scores/linear_error']:.3f},"
                f" yaw error {score['scores/yaw_error']:.3f}, {score['terminated']} falls"
            )

    def scaling(self) -> None:
        cores = os.cpu_count() or 1
        counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
        rates = {}
        for count in counts:
            rate = rates[count] = self.time("ppo", 1, f"threads={count}").steps_per_s
            self.say(
                f"{count:4} threads: {rate:.0f} steps/s, {rate / rates[1]:.2f} times one thread"
            )


def verdict(value: float, goal: float) -> str:
    return f"{'meets' if value >= goal else 'MISSES'} the goal of {goal:g}"


def use_this_pythons_torch() -> None:
    torch = find_spec("torch")
    if torch is not None and torch.origin is not None:
        os.environ.setdefault("TANDEM_RUNTIME_PATH", str(Path(torch.origin).parents[1]))
    if (ROOT / "more-plugins").exists():
        os.environ["TANDEM_PLUGIN_PATH"] = str(ROOT / "more-plugins")


def main() -> None:
    stages = ["conformance", "cycles", "walking", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path, help="a folder for the results and the trained policies")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    parser.add_argument("--algos", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    parser.add_argument("--timed-iterations", type=int, default=10)
    parser.add_argument("--stage-seconds", type=float, default=540)
    args, train_flags = parser.parse_known_args()

    use_this_pythons_torch()
    args.out.mkdir(parents=True, exist_ok=True)
    bench = Bench(args, train_flags)
    if args.device == "auto" and bench.device == "cpu":
        sys.exit("No GPU was found; `tandem doctor` says why. --device cpu measures the CPU.")
    finished = [bench.run_stage(stage, args.stage_seconds) for stage in args.stages]
    sys.exit(0 if all(finished) else 1)


if __name__ == "__main__":
    main()
