"""The Go2's rewards as formulas: their values and the environment's rate, beside the stock terms'.

A formula keeps no state of its own, so both sides leave out `track_lin`'s "acceleration".
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import GO2_TASK, ratio_quartiles, table, tandem

import tandem as package

FEET = "'FL', 'FR', 'RL', 'RR'"
STANDS = "(dot(command('velocity'), command('velocity')) == 0)"
BRAKES = f"({STANDS} and sum(vel('base')[0:2]**2) > 0.15**2)"
CYCLE = "command('gait') + [0, 0.5, 0.5, 0]"
SWINGS = f"(not {STANDS} and ({CYCLE} - ({CYCLE} >= 1) >= 0.6))"
UPRIGHT = "(1 - 2 * sum(quat('base')[1:3]**2))"
HEIGHTS = "[pos('FL')[2], pos('FR')[2], pos('RL')[2], pos('RR')[2]]"
FORMULAS = {
    "track_lin": "exp(-sum((command('velocity') - local('imu', vel('imu')))[0:2]**2) / 0.25)",
    "track_yaw": "exp(-(command('velocity') - local('base', angvel('base')))[2]**2 / 0.25)",
    "lin_vel_z": "local('imu', vel('imu'))[2]**2",
    "ang_vel_xy": "sum(local('base', angvel('base'))[0:2]**2)",
    "orientation": f"1 - {UPRIGHT}**2",
    "failure": f"{UPRIGHT} <= cos(pi / 3) or pos('base')[2] < 0.15",
    "base_height": "(pos('base')[2] - 0.3)**2",
    "action_rate": "sum((action - previous_action)**2)",
    "pose": "sum(abs(q - default_pos))",
    "gait_contact": f"{BRAKES} or mean((air_time({FEET}) == 0) != {SWINGS})",
    "gait_swing": f"mean({SWINGS} * exp(-({HEIGHTS} - 0.1)**2 / 0.004))",
    "stand_still": f"({STANDS} and not {BRAKES}) * sum(abs(qd))",
}
REWARDS: dict[str, dict[str, Any]] = {
    "stock": {"track_lin": {"acceleration": 0}, "gait_contact": {"ground": ""}},
    "formulas": {label: {"expr": text} for label, text in FORMULAS.items()},
}
SIMS = ["simd", "mujoco"]
HEADER = ["Engine", "Stock terms", "Formulas", "Ratio (quartiles)", "Largest difference"]


def largest_difference(sim: str, envs: int, steps: int) -> float:
    """Between two weighted terms, per second, over the same random actions."""
    sides = [
        package.make({"from": GO2_TASK, "rewards": one}, envs, sim) for one in REWARDS.values()
    ]
    rng, largest = np.random.default_rng(0), 0.0
    for env in sides:
        env.reset(seed=1)
    for _ in range(steps):
        actions = rng.normal(size=(envs, 12))
        for env in sides:
            env.step(actions)
        stock, formulas = (np.array(list(env.state().rewards.values())) for env in sides)
        largest = max(largest, np.abs(stock - formulas).max() / sides[0].control_dt)
    return largest


def measure(sim: str, rounds: int = 15) -> tuple[list[str], bool]:
    """A row of the table, and whether it meets the goal."""
    rates: dict[str, list[float]] = {name: [] for name in REWARDS}
    flags = ["--sim", sim, "--threads", 1, "--envs", 1024, "--steps", 300 if sim == "simd" else 15]
    with tempfile.TemporaryDirectory() as folder:
        task = Path(folder, "task.json")
        for _ in range(rounds):
            for name, rewards in REWARDS.items():
                task.write_text(json.dumps({"from": GO2_TASK, "rewards": rewards}))
                rates[name].append(tandem("bench", "env", "--task", task, *flags)["steps_per_s"])
    low, ratio, high = ratio_quartiles(rates["formulas"], rates["stock"])
    difference = largest_difference(sim, 64, 300)
    medians = [f"{statistics.median(one):,.0f}" for one in rates.values()]
    row = [f"`{sim}`", *medians, f"{ratio:.2f} ({low:.2f} to {high:.2f})", f"{difference:.0e}"]
    return row, ratio >= 0.9 and difference < 1e-4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sims", nargs="+", default=SIMS)
    results = [measure(sim) for sim in parser.parse_args().sims]
    print(table(HEADER, [row for row, _ in results]))
    sys.exit(0 if all(meets for _, meets in results) else 1)


if __name__ == "__main__":
    main()
