"""Trains the flat walking tasks from their defaults, and scores each in stock MuJoCo."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import walking
from common import GO2, Cost, train_cost

TASKS = ["go2_joystick_flat", "g1_walk_flat"]


@dataclass
class Outcome:
    cost: Cost
    result: str
    passes: bool
    score: walking.Score | None = None


def train(task: str, run: Path, scenes: dict[str, Path], *flags: object) -> Outcome:
    """It is scored in stock MuJoCo, on its scene in `scenes`."""
    cost = train_cost("--task", task, "--device", "cpu", "--out", run, *flags)
    score = walking.score(run / "export", scenes[task])
    limits = walking.HUMANOID if task == "g1_walk_flat" else walking.QUADRUPED
    text = f"{score.linear_error:.3f} m/s, {score.yaw_error:.3f} rad/s, falls: {score.falls}"
    return Outcome(cost, text, score.passes(limits), score)


def add_scene_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--go2", type=Path, default=GO2, help="the scene that scores a Go2")
    parser.add_argument("--g1", type=Path, default=GO2.with_name("g1.xml"))


def scenes_of(args: argparse.Namespace) -> dict[str, Path]:
    return {"go2_joystick_flat": args.go2.absolute(), "g1_walk_flat": args.g1.absolute()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to every run.")
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    add_scene_flags(parser)
    args, flags = parser.parse_known_args()
    passed = True
    for task in args.tasks:
        outcome = train(task, args.out / task, scenes_of(args), *flags)
        verdict = "passes" if outcome.passes else "FAILS"
        print(f"{task} {verdict} after {outcome.cost.seconds:.0f} s: {outcome.result}", flush=True)
        passed &= outcome.passes
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
