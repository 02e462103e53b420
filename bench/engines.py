"""`tandem bench physics --sim motrix` beside MotrixSim stepped from Python, and beside MuJoCo."""

import argparse
import sys
from pathlib import Path

from common import GO2, print_ratios, run_json, tandem

PEERS = Path(__file__).with_name("peers.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[GO2])
    parser.add_argument("--envs", type=int, default=256)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=11)
    args = parser.parse_args()

    for model in args.models:
        flags = ["--model", model, "--envs", args.envs, "--threads", args.threads]
        rates: dict[str, list[float]] = {"motrix": [], "from Python": [], "mujoco": []}
        # Interleaved rounds spread timing noise evenly over the runners.
        for _ in range(args.repeats):
            for sim in ("motrix", "mujoco"):
                rates[sim].append(tandem("bench", "physics", *flags, "--sim", sim)["steps_per_s"])
            peer = (sys.executable, PEERS, "motrix", model, args.envs, args.threads)
            rates["from Python"].append(run_json(*peer, RUST_LOG="error"))
        print(model)
        print_ratios("motrix", rates)


if __name__ == "__main__":
    main()
