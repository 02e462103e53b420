"""One step of an engine against mj_step, from states along that engine's own trajectories."""

import argparse
import sys
from pathlib import Path

import mujoco
import numpy as np
from common import GO2
from numpy.typing import NDArray

import tandem

Array = NDArray[np.float64]
ENVS = 50
SECONDS = 2.0
STATES_PER_ENV = 10
MEDIAN_GOAL, TAIL_GOAL = 1e-3, 2e-2


def sample_states(path: Path, model: mujoco.MjModel, sim: str, seed: int) -> list[Array]:
    """Rows of qpos, qvel and ctrl. Half the robots start at rest, and half moving, thrown in any
    orientation if their base is free. Controls range from gentle to far beyond the limits."""
    random = np.random.default_rng(seed)
    physics = tandem.Physics(path, sim, ENVS)
    home = physics.ctrl.copy()
    qpos, qvel = physics.qpos.copy(), physics.qvel.copy()
    thrown = slice(ENVS // 2)
    if model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE:
        qpos[thrown, 2] += 0.5
        turns = random.normal(size=(ENVS // 2, 4))
        qpos[thrown, 3:7] = turns / np.linalg.norm(turns, axis=1, keepdims=True)
    qvel[thrown] = random.normal(size=qvel[thrown].shape)
    physics.set_state(qpos, qvel)
    vigour = random.choice([0.1, 0.5, 2], (ENVS, 1))

    steps = round(SECONDS / physics.timestep)
    sampled = random.permuted(np.tile(np.arange(steps) < STATES_PER_ENV, (ENVS, 1)), axis=1)
    rows = []
    for step in range(steps):
        if step % 10 == 0:
            physics.ctrl[:] = random.normal(home, vigour)
        state = np.hstack([physics.qpos, physics.qvel, physics.ctrl])
        state[physics.diverged] = np.nan
        rows.append(state[sampled[:, step]])
        physics.step()
    return np.split(np.vstack(rows), [model.nq, model.nq + model.nv], axis=1)


def measure(path: Path, sim: str, seed: int) -> dict[str, Array]:
    """Both step each state afresh, with the first keyframe's activations. Some models are unstable
    under these inputs. Each state lost to divergence, beyond as many as MuJoCo loses, counts as an
    infinite error."""
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    model.opt.iterations, model.opt.ls_iterations, model.opt.tolerance = 200, 100, 1e-12
    data = mujoco.MjData(model)
    qpos, qvel, ctrl = sample_states(path, model, sim, seed)
    is_lost = np.isnan(qpos).any(axis=1)
    qpos, qvel, ctrl = qpos[~is_lost], qvel[~is_lost], ctrl[~is_lost]
    physics = tandem.Physics(path, sim, len(qpos))
    physics.set_state(qpos, qvel)
    physics.step(ctrl)

    lost = int(is_lost.sum())
    if lost > 0:
        lost -= int(np.isnan(sample_states(path, model, "mujoco", seed)[0]).any(axis=1).sum())
    samples = [(np.inf, 0, 0)] * lost
    for env in range(len(qpos)):
        mujoco.mj_resetDataKeyframe(model, data, 0)
        data.qpos, data.qvel, data.ctrl = qpos[env], qvel[env], ctrl[env]
        mujoco.mj_step(model, data)
        error = np.abs(physics.qvel[env] - data.qvel).max() / (1 + np.abs(data.qvel).max())
        samples.append((np.inf if physics.diverged[env] else error, data.ncon, data.nl))
    return dict(zip(("error", "contacts", "limits"), np.array(samples).T, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[GO2])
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
