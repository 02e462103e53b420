"""Stepping `tandem.make` from Python, in turn with `tandem bench env` on the same workload."""

import argparse
import time

import common
import numpy as np

import tandem

TASK = "go2_joystick_flat"
ACTION_DEVIATION = 0.5


def python_steps_per_second(sim: str, envs: int, steps: int) -> float:
    """The actions are drawn beforehand, since NumPy does that on one thread."""
    env = tandem.make(TASK, envs, sim, stagger=True)
    env.reset()
    random = np.random.default_rng(1)
    shape = (steps, envs, len(env.policy_description["joints"]))
    actions = ACTION_DEVIATION * random.standard_normal(shape, np.float32)
    start = time.perf_counter()
    for action in actions:
        env.step(action)
    return envs * steps / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sim", default="simd")
    parser.add_argument("--envs", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    flags = ["--task", TASK, "--sim", args.sim, "--envs", args.envs, "--steps", args.steps]
    rates: dict[str, list[float]] = {"python": [], "bench env": []}
    for _ in range(args.repeats):
        rates["python"].append(python_steps_per_second(args.sim, args.envs, args.steps))
        rates["bench env"].append(common.tandem("bench", "env", *flags)["steps_per_s"])
    common.print_ratios("python", rates)


if __name__ == "__main__":
    main()
