"""The workload of `tandem bench physics` on other runners. Prints steps per second."""

import argparse
import time
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout
from numpy.typing import NDArray

CONTROL_SECONDS = 0.02
CONTROL_STEPS = 50
CONTROL_DEVIATION = 0.125


def motrix_steps_per_second(path: str, envs: int, threads: int) -> float:
    """It reads no state back: its best case."""
    import motrixsim

    motrixsim.init_thread_pool(threads)
    text = Path(path).read_text().replace(' colorspace="auto"', "")  # which it refuses
    model = motrixsim.msd.from_str(text, file_path=path).build()
    home = model.keyframes[0]
    data = motrixsim.SceneData(model, batch=[envs])
    substeps = max(1, round(CONTROL_SECONDS / model.options.timestep))
    shape = (CONTROL_STEPS, envs, model.num_actuators)
    controls = np.random.default_rng(0).normal(home.ctrl, CONTROL_DEVIATION, shape).astype("f")

    for steps in (1, CONTROL_STEPS):  # the first round allocates
        start = time.perf_counter()
        home.apply(data)
        for ctrl in controls[:steps]:
            data.actuator_ctrls = ctrl
            model.step_n(data, substeps)
    return float(envs * CONTROL_STEPS * substeps / (time.perf_counter() - start))


def steps_per_second(peer: str, path: str, envs: int, threads: int) -> float:
    if peer == "motrix":
        return motrix_steps_per_second(path, envs, threads)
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

    # Where it can, a peer gets the whole second in one call and so keeps its warm start.
    if peer == "rollout":
        workers = [mujoco.MjData(model) for _ in range(threads)]
        start = time.perf_counter()
        rollout.rollout(model, workers, states, controls)
    elif peer == "mjbatch":
        import mjbatch

        batch = mjbatch.Batch(model, envs, threads)
        ctrl = batch.bind("ctrl")
        batch.step()  # starts its threads
        start = time.perf_counter()
        batch.reset(keyframe=0)
        for step in range(0, steps, substeps):
            ctrl[:] = controls[:, step]
            batch.step(nstep=substeps)
    else:
        from mujoco_uni.batch_env import BatchEnvPool

        pool = BatchEnvPool(model, nbatch=envs, nthread=threads)
        start = time.perf_counter()
        pool.step(states, nstep=steps, control=controls)
    return float(envs * steps / (time.perf_counter() - start))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["rollout", "mjbatch", "mujoco_uni", "motrix"])
    parser.add_argument("model")
    parser.add_argument("envs", type=int)
    parser.add_argument("threads", type=int)
    args = parser.parse_args()
    print(steps_per_second(args.peer, args.model, args.envs, args.threads))
