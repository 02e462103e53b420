"""Trains each walking run with its defaults over several seeds, and holds it to its budget.

Budgets are in stock steps: the physics steps that two-thread mujoco.rollout makes on a Go2 in the
same time. That rate is measured before and after each run, so the figure carries between machines.
"""

import argparse
import json
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

import learning
from common import GO2_TASK, table
from peers import steps_per_second

G1_TASK = "g1_walk_flat"


@dataclass
class Goal:
    task: str
    algorithm: str
    seeds: int
    passes: int
    stock_steps: float | None


GOALS = {
    "go2-ppo": Goal(GO2_TASK, "PPO", 20, 19, 0.25e6),
    "g1-ppo": Goal(G1_TASK, "PPO", 5, 4, 4.5e6),
    "go2-appo": Goal(GO2_TASK, "APPO", 5, 4, 0.75e6),
    "go2-fastsac": Goal(GO2_TASK, "FastSAC", 3, 3, 1.25e6),
    "go2-fasttd3": Goal(GO2_TASK, "FastTD3", 3, 3, 1.25e6),
    "go2-flashsac": Goal(GO2_TASK, "FlashSAC", 3, 3, 3.75e6),
    "g1-flashsac": Goal(G1_TASK, "FlashSAC", 1, 1, None),
}
HEADER = [
    "Run",
    "Seeds that pass",
    "m/s",
    "rad/s",
    "Steps",
    "Time",
    "Stock steps",
    "Budget",
    "Memory",
]


@dataclass
class Result:
    """Medians over the seeds, but the most memory."""

    goal: Goal
    passes: int
    linear_error: float
    yaw_error: float
    steps: int
    seconds: float
    stock_steps: float
    peak_bytes: int

    def meets_goal(self) -> bool:
        budget = self.goal.stock_steps
        return self.passes >= self.goal.passes and (budget is None or self.stock_steps <= budget)

    def row(self) -> list[str]:
        goal = self.goal
        name = f"{'Go2' if goal.task == GO2_TASK else 'G1'}, {goal.algorithm}"
        return [
            name if self.meets_goal() else f"{name} (**missed**)",
            f"{self.passes} of {goal.seeds}",
            f"{self.linear_error:.3f}",
            f"{self.yaw_error:.3f}",
            f"{self.steps / 1e6:.2f}M",
            f"{self.seconds:.1f} s",
            f"{self.stock_steps / 1e6:.2f}M",
            f"{goal.stock_steps / 1e6:.2f}M" if goal.stock_steps else "",
            f"{self.peak_bytes / 1e6:.0f} MB",
        ]


def measure(goal: Goal, out: Path, scenes: dict[str, Path], *flags: object) -> Result:
    def stock_rate() -> float:
        return steps_per_second("rollout", str(scenes[GO2_TASK]), 256, 2)

    outcomes, stock_steps = [], []
    rate = stock_rate()
    for seed in range(1, goal.seeds + 1):
        run = out / f"{goal.task}_{goal.algorithm}_{seed}".lower()
        shutil.rmtree(run, ignore_errors=True)
        own = ("--algo", goal.algorithm, "--seed", seed, "--threads", 2)
        outcome = learning.train(goal.task, run, scenes, *own, *flags)
        before, rate = rate, stock_rate()
        outcomes.append(outcome)
        stock_steps.append(outcome.cost.seconds * (before + rate) / 2)
        print(
            f"{run.name}: {outcome.cost.seconds:.1f} s, {stock_steps[-1] / 1e6:.2f}M stock steps;",
            outcome.result,
            flush=True,
        )
    scores = [one.score for one in outcomes if one.score]
    return Result(
        goal,
        sum(one.passes for one in outcomes),
        median(score.linear_error for score in scores),
        median(score.yaw_error for score in scores),
        outcomes[0].cost.steps,
        median(one.cost.seconds for one in outcomes),
        median(stock_steps),
        max(one.cost.peak_bytes for one in outcomes),
    )


def measure_once(name: str, out: Path, scenes: dict[str, Path], *flags: object) -> Result:
    """Keeps the result in `out`, and gives that one if it is there."""
    kept = out / f"{'_'.join(map(str, [name, *flags])).replace('/', '_')}.json"
    if not kept.exists():
        kept.write_text(json.dumps(asdict(measure(GOALS[name], out, scenes, *flags))))
    return Result(**{**json.loads(kept.read_text()), "goal": GOALS[name]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to every run.")
    parser.add_argument("out", type=Path, help="a folder for the runs; finished goals are kept")
    parser.add_argument("--goals", nargs="+", choices=list(GOALS), default=list(GOALS))
    learning.add_scene_flags(parser)
    args, flags = parser.parse_known_args()
    scenes = learning.scenes_of(args)
    results = [measure_once(name, args.out, scenes, *flags) for name in args.goals]
    print(table(HEADER, [result.row() for result in results]))
    sys.exit(0 if all(result.meets_goal() for result in results) else 1)


if __name__ == "__main__":
    main()
