"""The Python package, as `./run` puts it on the path."""

import copy
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from conftest import ARM, EXAMPLES, GO2, policy, run_onnx, wait_for_iteration

import tandem

TASK = "go2_joystick_flat"
BRIEF = {"task.episode_seconds": 0.1}


def test_physics_offers_the_simd_engine_and_takes_it_by_default():
    fast, exact = tandem.Physics(GO2, num_envs=20), tandem.Physics(GO2, "mujoco", 20)
    ctrl = exact.ctrl + np.random.default_rng(1).normal(0, 0.2, exact.ctrl.shape)
    for physics in (fast, exact):
        physics.step(ctrl, substeps=10)
    assert fast.sim == "simd" and np.abs(exact.qvel).max() > 1
    assert fast.qvel == pytest.approx(exact.qvel, abs=0.01)


def test_physics_follows_mj_step_from_any_state():
    physics = tandem.Physics(GO2, sim="mujoco", num_envs=3)
    random = np.random.default_rng(1)
    qpos = physics.qpos + random.normal(0, 0.02, physics.qpos.shape)
    qvel = random.normal(0, 0.5, (physics.nv, 3)).astype(np.float32).T
    ctrl = physics.ctrl + random.normal(0, 0.1, (3, physics.nu))
    physics.set_state(qpos, qvel)
    physics.step(ctrl, substeps=3)
    physics.step()

    model = mujoco.MjModel.from_xml_path(str(GO2))
    assert physics.joint_names == tuple(model.joint(i).name for i in range(model.njnt))
    for env in range(3):
        data = mujoco.MjData(model)
        data.qpos, data.qvel, data.ctrl = qpos[env], qvel[env], ctrl[env]
        mujoco.mj_step(model, data, 4)
        assert (physics.qpos[env] == data.qpos).all() and (physics.qvel[env] == data.qvel).all()
        assert (physics.actuator_force[env] == data.actuator_force).all()


def test_physics_arrays_are_views_that_outlive_their_owner():
    physics = tandem.Physics(GO2, num_envs=64)
    qpos, before = physics.qpos, physics.qpos.copy()
    physics.step()
    assert np.shares_memory(qpos, physics.qpos) and (qpos != before).any()
    with pytest.raises(ValueError, match="read-only"):
        qpos[0] = 0
    after = qpos.copy()
    del physics
    gc.collect()
    tandem.Physics(GO2, num_envs=64).step(substeps=2)
    assert (qpos == after).all()


def test_a_nan_spoils_one_environment_until_its_state_is_set():
    physics = tandem.Physics(GO2, num_envs=3)
    home = physics.qpos.copy(), physics.qvel.copy()
    physics.ctrl[1] = np.nan
    physics.step()
    assert physics.diverged.tolist() == [False, True, False]
    others = physics.qpos[::2].copy()
    physics.set_state(*home, mask=physics.diverged)
    assert not physics.diverged.any() and (physics.qpos[::2] == others).all()


def test_an_episode_resets_in_the_step_that_ends_it():
    env = tandem.make(TASK, num_envs=4, settings=BRIEF)
    assert isinstance(env, gymnasium.vector.VectorEnv) and env.max_episode_steps == 5
    assert env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.SAME_STEP
    obs, info = env.reset(seed=3)
    assert obs in env.observation_space and info["critic_obs"].shape == (4, 52)
    last_action = slice(30, 42)
    for step in range(1, 11):
        action = np.full(env.action_space.shape, 0.01 * step, np.float32)
        earlier, kept = obs, obs.copy()
        obs, reward, terminated, truncated, info = env.step(action)
        assert (earlier == kept).all() and reward.shape == (4,) and reward.all()
        assert not terminated.any() and truncated.tolist() == [step % 5 == 0] * 4
        assert ("final_obs" in info) == truncated.all()
        assert (obs[:, last_action] == (0 if truncated.all() else action)).all()
    assert info["_final_obs"].all() and (info["final_obs"][:, last_action] == action).all()
    assert (info["final_info"]["critic_obs"][:, :49] == info["final_obs"]).all()
    assert env.metrics()["episodes"] == 8


def test_a_fall_or_a_nan_terminates():
    env = tandem.make(TASK, 2, settings={"task.terminations.low_base.height": 0.2})
    env.reset()
    _, _, terminated, truncated, info = env.step([[0] * 12, [np.nan] * 12])
    assert terminated.tolist() == info["final_info"]["diverged"].tolist() == [False, True]
    crouch = np.tile([0, 4, -6], (2, 4))
    while not terminated[0]:
        obs, _, terminated, truncated, info = env.step(crouch)
        assert not truncated.any() and np.isfinite(obs).all()
    assert not info["final_info"]["diverged"][0]


def test_a_seed_repeats_at_any_thread_count():
    def episode(env, seed):
        obs, _ = env.reset(seed=seed)
        return np.stack([obs, env.step(obs[:, :12])[0]])

    one, two = (tandem.make(TASK, 70, seed=5, threads=threads) for threads in (1, 2))
    first = episode(one, None)
    assert (episode(two, 5) == first).all() and (episode(two, 5) == first).all()
    assert (episode(one, None) == episode(two, None)).all()
    assert (episode(one, None) != first).any() and (episode(one, 6) != first).any()


def test_gymnasiums_wrappers_work():
    wrappers = gymnasium.wrappers.vector
    env = wrappers.RecordEpisodeStatistics(tandem.make(TASK, 3, settings=BRIEF))
    env = wrappers.DictInfoToList(env)
    env.reset(seed=1)
    for _ in range(2):
        steps = [env.step(env.action_space.sample() / 10) for _ in range(5)]
        episode = steps[-1][4][2]["episode"]
        assert episode["l"] == 5 and episode["r"] == pytest.approx(sum(s[1][2] for s in steps))
    env.close()
    with pytest.raises(tandem.InputError, match="closed"):
        env.reset()


def test_other_threads_run_during_a_step():
    physics = tandem.Physics(GO2, sim="mujoco", num_envs=256, threads=1)
    first, last = physics.qpos[0], physics.qpos[-1]
    home = first.copy()
    stepping = threading.Thread(target=physics.step, kwargs={"substeps": 10})
    stepping.start()
    seen_midway = False
    while stepping.is_alive():
        seen_midway |= bool((first != home).any() and (last == home).all())
        time.sleep(0.001)
    assert seen_midway


def test_threads_that_share_an_environment_take_turns():
    shared, alone = (tandem.make(TASK, 8) for _ in range(2))
    still = np.zeros((8, 12))
    for env in (shared, alone):
        env.reset()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.step, [still] * 20))
    assert (shared.step(still)[0] == [alone.step(still) for _ in range(21)][-1][0]).all()


def test_motrix_runs_inside_this_interpreter():
    heights = []
    for sim in ("mujoco", "motrix"):
        physics = tandem.Physics(GO2, sim, 2)
        physics.step(substeps=50)
        heights.append(physics.qpos[1, 2])
    assert physics.sim == "motrix" and heights[1] == pytest.approx(heights[0], abs=0.02)


def started():
    env = tandem.make(TASK, 2)
    env.reset()
    return env


@pytest.mark.parametrize(
    ("mistake", "kind", "said"),
    [
        (lambda: tandem.make("go2_joystick_fl"), ValueError, f'did you mean "{TASK}"'),
        (lambda: tandem.make(TASK, sim="mojoco"), ValueError, 'did you mean "mujoco"'),
        (lambda: tandem.make(7), ValueError, "task"),
        (lambda: tandem.make(TASK, 0), ValueError, "envs"),
        (lambda: tandem.make(TASK, 2.5), ValueError, "an integer"),
        (lambda: tandem.make(TASK, 10**9), ValueError, "memory"),
        (lambda: tandem.make(TASK, settings={"task.robt.kp": 1}), ValueError, '"robot"'),
        (lambda: tandem.make(TASK, settings={"task.robot.kp": object()}), TypeError, "object"),
        (lambda: tandem.make(TASK, settings={"task.robot.kp": np.nan}), ValueError, "kp"),
        (lambda: tandem.make(TASK, settings=["seed=1"]), TypeError, "dict"),
        (lambda: tandem.make(TASK, 2).step(np.zeros((2, 12))), ValueError, "reset them first"),
        (lambda: started().step(np.zeros((12, 2))), ValueError, r"give \(2, 12\)"),
        (lambda: started().step(None), TypeError, "real numbers"),
        (lambda: started().step(np.zeros((2, 12), complex)), TypeError, "complex"),
        (lambda: started().reset(seed=-1), ValueError, "seed"),
        (lambda: started().reset(options={"mask": 1}), ValueError, "no options"),
        (lambda: copy.deepcopy(started()), (TypeError, ValueError), "pickled"),
        (lambda: tandem.Physics("absent.xml"), ValueError, "absent.xml"),
        (lambda: tandem.Physics(ARM), ValueError, "arm.json"),
        (lambda: tandem.Physics(None), TypeError, "model"),
        (lambda: tandem.Physics(f"{GO2}\0"), ValueError, "NUL"),
        (lambda: tandem.Physics(GO2, num_envs=10**9), ValueError, "memory"),
        (lambda: tandem.Physics(GO2).step(np.zeros(12)), ValueError, r"give \(1, 12\)"),
        (lambda: tandem.Physics(GO2).step(substeps=0), ValueError, "substeps"),
        (lambda: tandem.Physics(GO2).step(substeps=2**32 + 1), ValueError, "substeps"),
        (lambda: tandem.Physics(GO2).step(substeps=1.0), TypeError, "substeps"),
        (lambda: tandem.Physics(GO2).set_state([["a"] * 19], 0), TypeError, "qpos"),
        (lambda: tandem.train(algo="pp"), tandem.InputError, 'did you mean "ppo"'),
        (lambda: tandem.train(resume="absent"), tandem.InputError, "no run here"),
    ],
)
def test_a_mistake_raises(mistake, kind, said):
    with pytest.raises(kind, match=said):
        mistake()


def test_train_gives_what_the_command_line_does(finished, capsys):
    settings = {"learner.threads": 1, "task.episode_seconds": 0.5}
    settings["task.events.mass"] = {"add": np.array([-1, 1])}
    first = tandem.train(TASK, num_envs=24, iterations=2, out=Path("a run"), settings=settings)
    assert "iteration 2/2" in capsys.readouterr().err
    result = tandem.train(resume=first.run, iterations=6, quiet=True)
    assert capsys.readouterr().err == "" and result.finished and len(result.metrics()) == 6
    assert policy(result.run) == policy(finished)
    description = json.loads((result.export / "policy.json").read_text())
    assert (description.pop("run"), description.pop("iteration")) == ("a run", 6)
    assert tandem.make(TASK).policy_description == description


def test_an_interrupt_saves_the_run():
    # A shell's background jobs start with interrupts ignored.
    script = (
        "import signal, tandem; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "tandem.train(num_envs=8, iterations=10**6, out='run')"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    wait_for_iteration(process, "run", 2)
    os.killpg(process.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=20)[1] and policy("run")


def test_the_command_line_starts_without_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "tandem", "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == f"tandem {tandem.__version__}\n" and "numpy" not in result.stderr


def test_rsl_rl_learns_through_the_adapter():
    flags = ["--task", ARM, "--envs", "64", "--iterations", "25"]
    subprocess.run([sys.executable, EXAMPLES / "train_rsl_rl.py", "run", *flags], check=True)

    def error(act):
        env = tandem.make(ARM, 8)
        obs, _ = env.reset(seed=9)
        for _ in range(env.max_episode_steps):
            obs = env.step(act(obs))[0]
        return env.metrics()["scores/height_error"]

    assert error(lambda obs: run_onnx("run", obs)) < error(lambda obs: np.zeros((8, 2))) / 5
