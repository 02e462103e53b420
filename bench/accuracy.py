"""One step of an engine against mj_step, from states along that engine's own trajectories."""

import argparse
import sys
from pathlib import Path

import mujoco
import numpy as np
from common import GO2
from numpy.typing import NDArray

import tandem

ENVS = 50
SECONDS = 2.0
STATES_PER_ENV = 10
MEDIAN_GOAL, TAIL_GOAL = 1e-3, 2e-2


def measure(path: Path, sim: str, seed: int) -> dict[str, NDArray[np.float64]]:
    """Half the robots start upright, and half are thrown in any orientation. Their controls range
    from gentle to far beyond the joints' limits."""
    random = np.random.default_rng(seed)
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    physics = tandem.Physics(path, sim, ENVS)
    home = physics.ctrl.copy()
    qpos, qvel = physics.qpos.copy(), physics.qvel.copy()
    thrown = slice(ENVS // 2)
    qpos[thrown, 2] += 0.5
    turns = random.normal(size=(ENVS // 2, 4))
    qpos[thrown, 3:7] = turns / np.linalg.norm(turns, axis=1, keepdims=True)
    qvel[thrown] = random.normal(size=qvel[thrown].shape)
    physics.set_state(qpos, qvel)
    vigour = random.choice([0.1, 0.5, 2], (ENVS, 1))

    steps = round(SECONDS / physics.timestep)
    sampled = random.permuted(np.tile(np.arange(steps) < STATES_PER_ENV, (ENVS, 1)), axis=1)
    samples = []
    for step in range(steps):
        if step % 10 == 0:
            physics.ctrl[:] = random.normal(home, vigour)
        qpos, qvel = physics.qpos.copy(), physics.qvel.copy()
        physics.step()
        for env in np.flatnonzero(sampled[:, step]):
            mujoco.mj_resetData(model, data)
            data.qpos, data.qvel, data.ctrl = qpos[env], qvel[env], physics.ctrl[env]
            mujoco.mj_step(model, data)
            error = np.abs(physics.qvel[env] - data.qvel).max() / (1 + np.abs(data.qvel).max())
            samples.append((np.inf if physics.diverged[env] else error, data.ncon, data.nl))
    return dict(zip(("error", "contacts", "limits"), np.array(samples).T, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[GO2], help="with a free base")
    parser.add_argument("--sim", default="simd")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    met = True
    for model in args.models:
        result = measure(model, args.sim, args.seed)
        median, tail, worst = np.percentile(result["error"], [50, 99, 100])
        met &= median <= MEDIAN_GOAL and tail <= TAIL_GOAL
        print(
            f"{model}: {len(result['error'])} states, {np.mean(result['contacts'] > 0):.0%} with "
            f"contacts and {np.mean(result['limits'] > 0):.0%} at limits; error: median "
            f"{median:.1e}, 99th percentile {tail:.1e}, worst {worst:.1e}"
        )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
