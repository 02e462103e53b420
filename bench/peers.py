"""The workload of `tandem bench physics` on other runners of MuJoCo. Prints steps per second."""

import argparse
import time

import mujoco
import numpy as np
from mujoco import rollout
from numpy.typing import NDArray

CONTROL_SECONDS = 0.02
CONTROL_STEPS = 50
CONTROL_DEVIATION = 0.125


def steps_per_second(peer: str, path: str, envs: int, threads: int) -> float:
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    full = mujoco.mjtState.mjSTATE_FULLPHYSICS
    home = np.empty(mujoco.mj_stateSize(model, full))
    mujoco.mj_getState(model, data, home, full)
    states = np.tile(home, (envs, 1))

    substeps = max(1, round(CONTROL_SECONDS / model.opt.timestep))
    noise = np.random.default_rng(0).normal(0, CONTROL_DEVIATION, (envs, CONTROL_STEPS, model.nu))
    controls: NDArray[np.float64] = np.repeat(data.ctrl + noise, substeps, axis=1)
    steps = CONTROL_STEPS * substeps

    # Each peer gets the whole second in one call, which keeps its warm start: its best case.
    if peer == "rollout":
        workers = [mujoco.MjData(model) for _ in range(threads)]
        start = time.perf_counter()
        rollout.rollout(model, workers, states, controls)
    else:
        from mujoco_uni.batch_env import BatchEnvPool

        pool = BatchEnvPool(model, nbatch=envs, nthread=threads)
        start = time.perf_counter()
        pool.step(states, nstep=steps, control=controls)
    return float(envs * steps / (time.perf_counter() - start))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["rollout", "mujoco_uni"])
    parser.add_argument("model")
    parser.add_argument("envs", type=int)
    parser.add_argument("threads", type=int)
    args = parser.parse_args()
    print(steps_per_second(args.peer, args.model, args.envs, args.threads))
