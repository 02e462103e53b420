"""Trains with --preset hardware over several seeds, and scores each policy on flawed robots.

It also walks each shipped robot's Unitree export in the separate reader.
"""

import argparse
import shutil
import sys
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

import flawed_robots
import learning
import robots
import unitree_reader
from common import GO2, GO2_TASK, table, tandem, train_cost
from peers import steps_per_second


@dataclass
class Goal:
    task: str | None  # None: drafted from the published robot of this goal's name
    seeds: int
    passes: int
    stock_steps: float | None = None
    is_humanoid: bool = False


GOALS = {
    "go2": Goal(GO2_TASK, 5, 4, 2.5e6),
    "g1": Goal("g1_walk_flat", 5, 4, 45e6, is_humanoid=True),
    "anymal_c": Goal(None, 1, 1),
    "go1": Goal(None, 1, 1),
}
HEADER = ["Robot", "Seeds that pass", "Falls", "m/s", "rad/s", "Chatter", "Creep", "Time"]
HEADER += ["Stock steps", "Unitree export"]


def unitree_walk(run: Path, scene: Path) -> str:
    folder = Path(tandem("export", run, "--format", "unitree")["export"])
    walked = unitree_reader.walk(folder, scene)
    return "falls" if walked["falls"] else f"walks, {walked['linear_error']:.3f} m/s"


def measure(name: str, out: Path, scenes: dict[str, Path], threads: int) -> tuple[list[str], bool]:
    """A row of medians over the seeds, and whether the goal is met."""
    goal = GOALS[name]
    task = goal.task or robots.draft(name, robots.install(out)[name], out / "drafts").task
    limits, kick = (
        (flawed_robots.HUMANOID, 0.4) if goal.is_humanoid else (flawed_robots.QUADRUPED, 0.6)
    )
    scores, seconds, stock_steps = [], [], []
    for seed in range(1, goal.seeds + 1):
        run = out / f"{name}_{seed}"
        shutil.rmtree(run, ignore_errors=True)
        flags = ["--preset", "hardware", "--device", "cpu", "--threads", threads, "--seed", seed]
        seconds.append(train_cost("--task", task, *flags, "--out", run).seconds)
        stock_steps.append(seconds[-1] * steps_per_second("rollout", str(GO2), 256, threads))
        scores.append(flawed_robots.score(run, kick, scenes.get(str(task))))
        print(
            f"{run.name}: {seconds[-1]:.0f} s, {stock_steps[-1] / 1e6:.1f}M, {scores[-1]}",
            flush=True,
        )
    passes = sum(score.passes(limits) for score in scores)
    is_met = passes >= goal.passes and median(stock_steps) <= (goal.stock_steps or float("inf"))
    falls, *errors = map(median, zip(*map(astuple, scores), strict=True))
    return [
        f"`{name}`{'' if goal.task else ', drafted'}{'' if is_met else ' (**missed**)'}",
        f"{passes} of {goal.seeds}",
        f"{falls:.1%}",
        *(f"{error:.3f}" for error in errors),
        f"{median(seconds):.0f} s" + (" on one thread" if threads == 1 else ""),
        f"{median(stock_steps) / 1e6:.1f}M",
        unitree_walk(out / f"{name}_1", scenes[goal.task]) if goal.task else "",
    ], is_met


def measure_all(
    out: Path, names: list[str], scenes: dict[str, Path], threads: int = 2
) -> tuple[str, bool]:
    results = [measure(name, out.resolve(), scenes, threads) for name in names]
    return table(HEADER, [row for row, _ in results]), all(is_met for _, is_met in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the runs and the published robots")
    parser.add_argument("--goals", nargs="+", choices=list(GOALS), default=list(GOALS))
    parser.add_argument("--threads", type=int, default=2)
    learning.add_scene_flags(parser)
    args = parser.parse_args()
    text, is_met = measure_all(args.out, args.goals, learning.scenes_of(args), args.threads)
    print(text)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
