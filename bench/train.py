"""The cost of `tandem train`, start-up included, in seconds and in stock steps.

A stock step is the time that two-thread mujoco.rollout takes for one physics step of a Go2. It is
measured before and after each run, so that the figure carries between machines.
"""

import argparse
from pathlib import Path

from common import GO2, tandem, train_cost
from peers import steps_per_second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the runs")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--stock-model", default=str(GO2))
    args, train_flags = parser.parse_known_args()

    rate = steps_per_second("rollout", args.stock_model, 256, 2)
    for seed in args.seeds:
        run = args.out / f"seed{seed}"
        cost = train_cost("--seed", seed, "--out", run, *train_flags)
        before, rate = rate, steps_per_second("rollout", args.stock_model, 256, 2)
        stock_steps = cost.seconds * (before + rate) / 2
        score = tandem("eval", run)
        print(
            f"seed {seed}: {cost.steps} steps in {cost.seconds:.0f} s,"
            f" {stock_steps / 1e6:.2f}M stock steps;"
            f" linear error {score['scores/linear_error']:.3f},"
            f" yaw error {score['scores/yaw_error']:.3f}, {score['terminated']} falls",
            flush=True,
        )


if __name__ == "__main__":
    main()
