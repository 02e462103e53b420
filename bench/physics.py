"""`tandem bench physics` with both of Tandem's own engines, in turn with other batched runners."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np
from common import GO2, print_ratios, run_json, tandem

PEERS = Path(__file__).with_name("peers.py")


def largest_difference(path: Path) -> float:
    """The mujoco engine's final-state error against mj_step under the same controls."""
    result = tandem(
        "bench", "physics", "--model", path, "--sim=mujoco", "--envs=16", "--trajectories"
    )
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


def measure(
    model: Path, envs: int, threads: int, repeats: int, pythons: dict[str, str | None]
) -> dict[str, list[float]]:
    """Each runner's steps per second in each round. Interleaving spreads timing noise."""
    size = ["--envs", envs, "--threads", threads]
    rates: dict[str, list[float]] = {"simd": [], "mujoco": []}
    for _ in range(repeats):
        for sim in ("simd", "mujoco"):
            result = tandem("bench", "physics", "--model", model, "--sim", sim, *size)
            rates[sim].append(result["steps_per_s"])
        for peer, python in pythons.items():
            if python:
                rate = run_json(python, PEERS, peer, model, envs, threads, RUST_LOG="error")
                rates.setdefault(peer, []).append(rate)
    return rates


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[GO2])
    parser.add_argument("--envs", type=int, default=256)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument(
        "--uni-python", help="a Python with mujoco-uni-runtime, which needs a MuJoCo before 3.12"
    )
    parser.add_argument("--mjbatch-python", help="a Python with mjbatch, which has its own MuJoCo")
    args = parser.parse_args()
    pythons = {
        "rollout": sys.executable,
        "mjbatch": args.mjbatch_python,
        "mujoco_uni": args.uni_python,
        "motrix": sys.executable if find_spec("motrixsim") else None,
    }

    exact = True
    for model in args.models:
        rates = measure(model, args.envs, args.threads, args.repeats, pythons)
        difference = largest_difference(model)
        exact &= difference == 0
        print(f"{model}: the mujoco engine differs from mj_step by {difference:g}")
        print_ratios("simd", rates)
    return 0 if exact else 1


if __name__ == "__main__":
    sys.exit(main())
