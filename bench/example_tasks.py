"""Trains the tasks that are files alone over several seeds, and holds each to its threshold."""

import argparse
import sys
from pathlib import Path
from statistics import median

import learning
import walking
from common import GO2_TASK, ROOT, table, tandem, train_cost

SEEDS = range(1, 4)
EXAMPLES = ROOT / "examples"


def score(run: Path, go2: Path) -> tuple[float, bool]:
    """The share of successes, or else a Go2's linear error; and whether it passes."""
    if "go2" not in run.name:
        success = tandem("eval", run, "--envs", 512, "--sim", "mujoco")["scores/success"]
        return success, success >= 0.95
    stock = walking.score(run / "export", go2)
    return stock.linear_error, stock.passes(walking.QUADRUPED)


def measure(out: Path, go2: Path) -> tuple[str, bool]:
    """The table, and whether every run passes."""
    tandem("task", "new", "--model", EXAMPLES / "arm3.xml", "--out", out / "arm3_drafted.json")
    names = ["arm3_reach", "go2_mjlab_style", "go2_unitree_style"]
    tasks = [Path("cartpole_swingup"), out / "arm3_drafted.json"]
    rows, all_pass = [], True
    for task in tasks + [EXAMPLES / f"{name}.json" for name in names]:
        runs = {seed: out / f"{task.stem}_{seed}" for seed in SEEDS}
        flags = ("--task", task, "--device", "cpu", "--threads", 2)
        costs = [train_cost(*flags, "--seed", seed, "--out", run) for seed, run in runs.items()]
        values, passes = zip(*(score(run, go2) for run in runs.values()), strict=True)
        worst = f"{max(values):.3f} m/s" if "go2" in task.stem else f"{min(values):.1%} succeed"
        seconds = median(cost.seconds for cost in costs)
        rows.append((f"`{task.stem}`", f"{seconds:.1f} s", worst, f"{sum(passes)} of {len(SEEDS)}"))
        all_pass &= all(passes)
    return table(["Task", "Time", "Worst seed", "Seeds that pass"], rows), all_pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    learning.add_scene_flags(parser)
    args = parser.parse_args()
    text, all_pass = measure(args.out, learning.scenes_of(args)[GO2_TASK])
    print(text)
    sys.exit(0 if all_pass else 1)


if __name__ == "__main__":
    main()
