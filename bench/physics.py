"""`tandem bench physics` beside mujoco.rollout and MuJoCoUni, and against plain mj_step."""

import argparse
import sys
from pathlib import Path

import mujoco
import numpy as np
from common import GO2, print_ratios, run_json, tandem

PEERS = Path(__file__).with_name("peers.py")


def largest_difference(path: Path) -> float:
    """Between Tandem's final states and those of mj_step under the same controls."""
    result = tandem("bench", "physics", "--model", path, "--envs", 16, "--trajectories")
    model = mujoco.MjModel.from_xml_path(str(path))
    differences = []
    for trajectory in result["trajectories"]:
        data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        for ctrl in trajectory["ctrl"]:
            data.ctrl = ctrl
            mujoco.mj_step(model, data, result["substeps"])
        differences += [*(data.qpos - trajectory["qpos"]), *(data.qvel - trajectory["qvel"])]
    return float(np.abs(differences).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[GO2])
    parser.add_argument("--envs", type=int, default=128)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument(
        "--uni-python", help="a Python with mujoco-uni-runtime, which needs a MuJoCo before 3.12"
    )
    args = parser.parse_args()
    pythons = {"rollout": sys.executable, "mujoco_uni": args.uni_python}

    exact = True
    for model in args.models:
        size = ["--envs", args.envs, "--threads", args.threads]
        rates: dict[str, list[float]] = {"tandem": []}
        # Taking turns spreads the machine's noise over all runners.
        for _ in range(args.repeats):
            rates["tandem"].append(
                tandem("bench", "physics", "--model", model, *size)["steps_per_s"]
            )
            for peer, python in pythons.items():
                if python:
                    rate = run_json(python, PEERS, peer, model, args.envs, args.threads)
                    rates.setdefault(peer, []).append(rate)
        difference = largest_difference(model)
        exact &= difference == 0
        print(f"{model}: largest difference from mj_step {difference:g}")
        print_ratios("tandem", rates)
    return 0 if exact else 1


if __name__ == "__main__":
    sys.exit(main())
