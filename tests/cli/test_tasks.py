"""The shipped tasks on every engine, and the terms for transfer, terrain and hands."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ARM, OVERLAPPED, metrics, policy, read_checkpoint, settings, tandem_json
from conftest import tandem as run

import tandem

FLAT, ROUGH, HAND = "go2_joystick_flat", "go2_joystick_rough", "allegro_inhand"
NEW_TASKS = [ROUGH, "g1_walk_flat", "g1_motion_tracking", HAND]
BRIEF = ["--envs", 8, "--threads", 2, *settings(learner__threads=1, algorithm__steps=4)]


def observing(task, terms, envs=4, sim=None, **changes):
    """An environment whose critic also sees these terms, after all others."""
    fields = {f"task.{key.replace('__', '.')}": value for key, value in changes.items()}
    env = tandem.make(task, envs, sim, settings={"task.observations.critic": terms, **fields})
    return env, env.reset(seed=1)[1]["critic_obs"]


def step(env, action=0.0):
    return env.step(np.full(env.action_space.shape, action, np.float32))[4]["critic_obs"]


@pytest.mark.parametrize("sim", ["simd", "mujoco", "motrix"])
@pytest.mark.parametrize("task", NEW_TASKS)
def test_each_task_trains_and_is_scored_on_each_engine(task, sim):
    flags = ["--task", task, "--sim", sim, *BRIEF, "--set=task.episode_seconds=0.2"]
    run("train", *flags, "--iterations", 3, "--out", "run")
    score = tandem_json("eval", "run", "--envs", 4)
    assert score["sim"] == sim and score["diverged"] == 0 and score["survived"] > 0
    assert any(key.startswith("scores/") for key in score)


@pytest.mark.parametrize(("task", "algorithm"), list(zip(NEW_TASKS, OVERLAPPED, strict=True)))
def test_each_task_resumes_exactly_with_another_algorithm(task, algorithm):
    flags = ["--task", task, "--algo", algorithm, *BRIEF, "--set=task.episode_seconds=0.3"]
    if algorithm != "appo":
        flags += settings(algorithm__cycles=2, algorithm__batch_rows=16, algorithm__warmup_steps=3)
    run("train", *flags, "--iterations", 4, "--out", "whole")
    run("train", *flags, "--iterations", 2, "--out", "parts")
    run("train", "--resume", "parts", "--iterations", 4)
    assert policy("parts") == policy("whole")


def test_a_history_lists_frames_from_the_oldest_and_restarts_with_each_episode():
    terms = {"now": {"term": "joint_pos"}, "past": {"term": "joint_pos", "history": 3}}
    env, obs = observing(
        FLAT, terms, episode_seconds=0.1, events__reset_joints__position=[-0.2, 0.2]
    )
    frames = [obs[:, -48:-36]] * 3
    for count in range(1, 8):
        assert np.array_equal(obs[:, -36:], np.hstack(frames))
        obs = step(env, 1)
        frames = [obs[:, -48:-36]] * 3 if count == 5 else [*frames[1:], obs[:, -48:-36]]
    assert not np.array_equal(frames[0], frames[2])


@pytest.mark.parametrize(("seconds", "arriving"), [(0.04, [0, 0, 1, 1]), (0.025, [0, 0.75, 1, 1])])
def test_a_target_arrives_after_its_delay_and_is_observed_at_once(seconds, arriving):
    terms = {"joint_pos": {}, "joint_target": {"scale": 4}}
    delayed, _ = observing(FLAT, terms, action__delay_seconds=seconds)
    prompt, _ = observing(FLAT, terms)
    for action in arriving:
        obs = step(delayed, 1)
        assert obs[:, -12:] == pytest.approx(1)
        assert obs[:, -24:-12] == pytest.approx(step(prompt, action)[:, -24:-12], abs=1e-5)


def test_increments_are_clipped_and_stop_at_the_joints_limits():
    fields = {"task.action": {"term": "joint_increment", "scale": 0.1}}
    fields |= {"task.observations.critic": {"joint_target": {}}, "task.terminations.tilt": None}
    env = tandem.make(FLAT, settings=fields)
    env.reset(seed=1)
    assert step(env, 7)[0, -1] == pytest.approx(0.1)
    knees = [step(env, 1)[0, -1] for _ in range(10)]
    assert env.policy_description["joint_high"][-1] == pytest.approx(knees[-1] - 1.5)


def test_the_gait_rests_exactly_where_the_command_is_zero():
    env = tandem.make(FLAT, 64, settings={"task.commands.velocity.standing_fraction": 0.5})
    obs = env.reset(seed=1)[0]
    stands = ~obs[:, -7:-4].any(axis=1)
    assert 0 < stands.sum() < 64 and np.array_equal(~obs[:, -4:].any(axis=1), stands)
    assert env.policy_description["observations"][-1]["at_zero_command"] == "zero"


def test_penalties_follow_the_length_of_episodes():
    def factors(seconds):
        curriculum = {"seconds": seconds, "rate": 0.1}
        fields = {"task.curricula.penalty_by_survival": curriculum, "task.episode_seconds": 0.1}
        env = tandem.make(ARM, 4, settings=fields | {"task.rewards.alive.weight": -1})
        env.reset(seed=1)
        for _ in range(30):
            step(env)
            yield -env.metrics()["rewards/alive"]

    growing = list(factors([0, 0.05]))
    assert growing[0] == 0.5 and growing[-1] == pytest.approx(1) and growing == sorted(growing)
    assert set(factors([1, 2])) == {0.5}


@pytest.mark.parametrize("sim", ["simd", "mujoco", "motrix"])
def test_the_scan_measures_the_generated_ground_that_the_robot_stands_on(sim):
    scene = {"rows": 1, "columns": ["slope_down", "stairs_up"], "gradient": 0.2}
    terms = {"height_scan": {"points": [3, 1], "spacing": 2, "offset": 0}, "position": {}}
    still = dict.fromkeys(["x", "y", "yaw", "linear_velocity", "angular_velocity"], 0)
    env, _ = observing(ROUGH, terms, sim=sim, scene=scene, events__reset_base=still)
    for _ in range(50):
        obs = step(env)
    # The hill is 0.6 m high, and 0.4 m at 2 m from its middle.
    behind, below, ahead, _, _, z = obs[obs[:, -2] < 0][0, -6:]
    assert below == pytest.approx(z - 0.6, abs=0.01) and 0.2 < below < 0.35
    assert (behind - below, ahead - below) == pytest.approx((0.2, 0.2), abs=0.03)


def test_terrain_depends_on_its_seed():
    scans = [observing(ROUGH, {}, 32, scene__seed=seed)[1] for seed in (1, 1, 2)]
    assert np.array_equal(scans[0], scans[1]) and not np.array_equal(scans[0], scans[2])


def test_a_robot_that_gets_far_moves_to_harder_rows_and_evaluation_uses_all():
    def rows(speed):
        fields = {
            "events__gravity__z": 9.81,
            "events__reset_base": {"z": 1, "linear_velocity": speed, "angular_velocity": 0},
        }
        env, obs = observing(ROUGH, {"position": {}}, episode_seconds=0.2, **fields)
        for _ in range(4):
            yield set((obs[:, -3] // 8 + 3).tolist())
            for _ in range(10):
                obs = step(env)

    assert list(rows(20)) == [{0}, {1}, {2}, {3}] and list(rows(0)) == [{0}] * 4
    run(
        "train",
        "--task",
        ROUGH,
        "--iterations",
        0,
        "--set=task.episode_seconds=0.1",
        "--out",
        "run",
    )
    assert 2 < tandem_json("eval", "run", "--envs", 200)["scores/terrain_row"] < 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ('scene.columns=["lava"]', "scene.columns: list one or more of flat"),
        ("scene.cell=0.01", "limit of 4 million points"),
        ("scene.sed=1", 'did you mean "seed"'),
        ("scene=null", "terrain_start: needs tiles"),
    ],
)
def test_wrong_terrain_is_refused(change, named):
    assert named in run("train", "--task", ROUGH, f"--set=task.{change}", status=2).stderr


def test_grasps_are_cached_and_mended_or_come_from_a_file(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    fields = {"task.events.grasp.count": 5}
    first = tandem.make(HAND, 16, settings=fields).reset(seed=1)[0]
    (file,) = Path("cache/tandem").iterdir()
    grasps = np.load(file)
    assert grasps.shape == (5, 23) and len(np.unique(grasps[:, 0])) == 5

    file.write_bytes(file.read_bytes()[:-9])
    env = tandem.make(HAND, 16, settings=fields)
    assert np.array_equal(env.reset(seed=1)[0], first) and np.array_equal(np.load(file), grasps)
    assert grasps[:, 18].min() > 0.125 and np.abs(grasps[:, 16:18] + 0.01).max() < 0.03

    np.save("own.npy", grasps[2:3].astype(np.float32))
    own = tandem.make(HAND, 2, settings={"task.events.grasp.file": "own.npy"})
    assert own.reset(seed=1)[0][0, -3:] == pytest.approx(20 * grasps[2, 16:19], abs=1e-4)
    np.save("own.npy", grasps[:, 1:])
    with pytest.raises(tandem.InputError, match=r"own.npy: .*\[grasps, 23\]"):
        tandem.make(HAND, settings={"task.events.grasp.file": "own.npy"})


def test_spin_is_the_turn_about_the_vertical():
    start = {"x": 0, "y": 0, "z": 5, "linear_velocity": 2, "angular_velocity": 0.1}
    scores = {"spin": {}, "speed": {}}
    env, _ = observing(FLAT, {}, events__reset_base=start, events__gravity__z=9.81, scores=scores)
    step(env)
    found = env.metrics()
    assert (found["scores/spin"], found["scores/speed"]) == pytest.approx((0.1, 12**0.5), abs=0.01)


def test_the_failures_that_steer_sampling_are_counted_and_saved():
    flags = [
        "--task",
        "g1_motion_tracking",
        *BRIEF,
        "--set=task.terminations.motion_lost.height=0.03",
    ]
    run("train", *flags, "--iterations", 10, "--out", "run")
    scores = read_checkpoint(max(Path("run/checkpoints").iterdir()))["shared/commands/motion"]
    failures = sum(line["terminated"] for line in metrics("run"))
    assert scores.shape == (9,) and failures / 2 < scores.sum() <= failures
