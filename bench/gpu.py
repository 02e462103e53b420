"""Everything to measure on a machine with a GPU. It needs only Python's standard library.

Flags that it does not know go to every `tandem train`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from common import PROGRAM, tandem, train_metrics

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
        self.device: str = tandem("train", *self.flags, *self.empty_run("device"))["device"]

    def empty_run(self, name: str) -> list[object]:
        return ["--iterations", 0, "--out", self.out / "settings" / name]

    def cycles_of(self, algorithm: str) -> int:
        run = tandem("train", *self.flags, "--algo", algorithm, *self.empty_run(algorithm))["run"]
        return int(json.loads(Path(run, "manifest.json").read_text())["algorithm"].get("cycles", 1))

    def time(self, algorithm: str, cycles: int, *settings: str) -> Timing:
        lines = train_metrics(
            *self.flags,
            *("--algo", algorithm, "--iterations", SETTLING_ITERATIONS + self.iterations),
            *(f"--set={setting}" for setting in settings),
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
        if subprocess.run([PROGRAM, "plugin", "check", self.device]).returncode != 0:
            sys.exit("The device failed its checks, so its times would mean nothing.")

    def cycles(self) -> None:
        eager, in_turns = "accelerator.graphs=false", "pipeline.overlap=false"
        for algorithm in self.algorithms:
            variants = {"in turns, eager": [in_turns, eager], "in turns, graphs": [in_turns]}
            if algorithm != "ppo":
                variants |= {"overlapped, eager": [eager], "overlapped, graphs": []}
            variants["inference on the device"] = ["pipeline.inference=device"]
            cycles = self.cycles_of(algorithm)
            times = {name: self.time(algorithm, cycles, *given) for name, given in variants.items()}
            for name, one in times.items():
                print(
                    f"{algorithm:9}{name:24}{one.whole:8.1f} ms a cycle:"
                    f" {one.collect:.1f} collecting, {one.learn:.1f} learning"
                )
            ratio = times["in turns, eager"].learn / times["in turns, graphs"].learn
            goal = f" ({verdict(ratio, GRAPH_GOAL)})" if algorithm == "fastsac" else ""
            print(f"{algorithm}: graphs are {ratio:.2f} times as fast as eager updates{goal}")
            if overlapped := times.get("overlapped, graphs"):
                busy = overlapped.busy
                print(
                    f"{algorithm}: the slower side is {busy:.0%} busy ({verdict(busy, BUSY_GOAL)})"
                )

    def walking(self) -> None:
        for algorithm in self.algorithms:
            run = self.out / algorithm
            start = time.perf_counter()
            result = tandem("train", *self.flags, "--algo", algorithm, "--out", run)
            seconds = time.perf_counter() - start
            score = tandem("eval", run)
            print(
                f"{algorithm}: {result['env_steps']} steps in {seconds:.1f} s, start-up included;"
                f" linear error {score['scores/linear_error']:.3f},"
                f" yaw error {score['scores/yaw_error']:.3f}, {score['terminated']} falls"
            )

    def scaling(self) -> None:
        cores = os.cpu_count() or 1
        counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
        rates = {count: self.time("ppo", 1, f"threads={count}").steps_per_s for count in counts}
        for count, rate in rates.items():
            print(f"{count:4} threads: {rate:.0f} steps/s, {rate / rates[1]:.2f} times one thread")


def verdict(value: float, goal: float) -> str:
    return f"{'meets' if value >= goal else 'MISSES'} the goal of {goal:g}"


def main() -> None:
    stages = ["conformance", "cycles", "walking", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    parser.add_argument("--algos", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    parser.add_argument("--timed-iterations", type=int, default=10)
    args, train_flags = parser.parse_known_args()

    bench = Bench(args, train_flags)
    if args.device == "auto" and bench.device == "cpu":
        sys.exit("No GPU was found; `tandem doctor` says why. --device cpu measures the CPU.")
    for stage in args.stages:
        print(f"\n== {stage} on {bench.device} ==", flush=True)
        getattr(bench, stage)()


if __name__ == "__main__":
    main()
