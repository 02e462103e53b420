"""Trains shipped tasks from their defaults and holds each to its threshold: the slow tests."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import walking
from common import GO2, Cost, tandem, train_cost

# By `tandem eval`: the minimum survival rate, a score's name, and the test for that score.
THRESHOLDS: dict[str, tuple[float, str, Callable[[float], bool]]] = {
    "go2_joystick_rough": (0.8, "linear_error", lambda error: error <= 0.25),
    "g1_motion_tracking": (0.9, "body_error", lambda error: error <= 0.05),
    "allegro_inhand": (0.6, "spin", lambda spin: spin >= 0.5),
}
TASKS = ["go2_joystick_flat", "g1_walk_flat", *THRESHOLDS]


@dataclass
class Outcome:
    cost: Cost
    result: str
    passes: bool
    score: walking.Score | None = None


def train(task: str, run: Path, scenes: dict[str, Path], *flags: object) -> Outcome:
    """A walking task is scored in stock MuJoCo, on its scene in `scenes`."""
    cost = train_cost("--task", task, "--device", "cpu", "--out", run, *flags)
    if task not in THRESHOLDS:
        score = walking.score(run / "export", scenes[task])
        limits = walking.HUMANOID if task == "g1_walk_flat" else walking.QUADRUPED
        text = f"{score.linear_error:.3f} m/s, {score.yaw_error:.3f} rad/s, falls: {score.falls}"
        return Outcome(cost, text, score.passes(limits), score)
    least_survived, name, is_good = THRESHOLDS[task]
    other_ground = ["--set=task.scene.seed=7"] if task == "go2_joystick_rough" else []
    found = tandem("eval", run, "--envs", 128, "--threads", 1, *other_ground)
    value = found[f"scores/{name}"]
    text = f"{found['survived']:.0%} survive, `{name}` {value:.3f}"
    return Outcome(cost, text, found["survived"] >= least_survived and is_good(value))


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
