"""Observation groups, entities, `from`, and the keys of presets."""

import json
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import read_checkpoint
from conftest import tandem as run
from conftest import tandem_json as run_json

import tandem

DRAWER = (
    '<body name="base"',
    """<body name="chest" pos="2 0 1"><geom size="0.1"/><body name="drawer">
    <joint name="slide" type="slide" axis="1 0 0" ref="0.25"/><geom size="0.05"/></body></body>
    <body name="ball" pos="4 0 1"><freejoint name="loose"/><geom size="0.1"/></body>
    <body name="base" """,
)


def resolved(task, *flags):
    folder = run_json("train", "--task", task, "--iterations", 0, *flags)["run"]
    return json.loads(Path(folder, "manifest.json").read_text())


def write(path, **task):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(task))
    return path


def test_a_group_repeats_the_groups_that_it_names_with_their_noise():
    groups = {
        "actor": {"legs": {}, "position": {}},
        "legs": {"joint_pos": {"noise": 0.1}},
        "both": {"projected_gravity": {}, "actor": {}},
    }
    env, _ = toy.make(envs=3, observations=groups, episode_seconds=0.04)
    assert {name: space.shape for name, space in env.single_group_spaces.items()} == {
        "legs": (8,),
        "both": (14,),
    }
    assert [entry["term"] for entry in env.policy_description["observations"]] == [
        "joint_pos",
        "position",
    ]
    for _ in range(2):
        obs, _, _, truncated, info = env.step(np.zeros((3, 8), np.float32))
        assert np.array_equal(info["groups"]["legs"], obs[:, :8])
        assert np.array_equal(info["groups"]["both"][:, 3:], obs)
    assert truncated.all() and not np.array_equal(info["final_obs"], obs)
    assert np.array_equal(info["final_info"]["groups"]["both"][:, 3:], info["final_obs"])


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"actor": {"a": {}}, "a": {"b": {}}, "b": {"a": {}}}, "which includes it"),
        ({"actor": {"joint_pos": {}}, "critc": {"joint_pos": {}}}, "critic"),
        ({"actor": {"joint_pos": {}}, "extra": {}}, "extra: is empty"),
        ({"actor": {"joint_pos": {}}, "rewards": {"joint_pos": {}}}, "rename it"),
        ({"actor": {"a": {"scale": 2}}, "a": {"joint_pos": {}}}, "actor.a.scale"),
        ({name: {"joint_pos": {}} for name in ["actor", *map(str, range(31))]}, "32 groups"),
    ],
)
def test_wrong_groups_are_refused(groups, message):
    with pytest.raises(tandem.InputError, match=message):
        toy.make(observations=groups)


def test_training_reports_a_group_that_nothing_reads_and_stores_no_copy_of_the_actors():
    task = toy.write(observations={"actor": {"joint_pos": {}}, "extra": {"position": {}}})
    said = run(
        "train", "--task", task, "--algo", "fastsac", "--envs", 4, "--iterations", 1, "--out", "run"
    ).stderr
    assert "observations.extra" in said and "no effect" in said
    columns = read_checkpoint(next(Path("run/replay").glob("*.rows")))
    assert {name for name in columns if "observation" in name} == {
        "observation",
        "next_observation",
    }


def test_a_term_is_told_of_the_entity_that_it_names(test_plugins):
    entities = {"chest": {"body": "chest", "joints": ["slide"]}, "ball": {"body": "ball"}}
    actor = {name: {"term": "entity_state", "entity": name} for name in [*entities, "robot"]}
    env, warned = toy.make(DRAWER, sim="mujoco", entities=entities, observations={"actor": actor})
    assert env.reset()[0][0, :9].tolist() == [1, -1, -1, 0.25, 3, 3, 4, 4, 0] and not warned
    assert "entities.chest" in toy.make(DRAWER, entities=entities)[1]


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ({"chest": {"body": "chest"}}, "entity_state.entity.*chest"),
        ({"box": {"body": "chests"}}, "box.body.*chest"),
        ({"box": {"body": "ball", "joints": ["loose"]}}, "no hinge or slide"),
        ({"robot": {"body": "ball"}}, "choose another"),
    ],
)
def test_wrong_entities_are_refused(test_plugins, entities, message):
    with pytest.raises(tandem.InputError, match=message):
        toy.make(
            DRAWER, entities=entities, observations={"actor": {"entity_state": {"entity": "box"}}}
        )


def test_a_plugin_reads_nested_settings_in_the_files_order(test_plugins):
    def make(**values):
        return toy.make(observations={"actor": {"constants": {"values": values}}})[0]

    assert toy.run(make(b=2, a=1, c=3), 1).tolist() == [2, 1, 3]
    for key, value in [("unread", 1), ("b", "two")]:
        with pytest.raises(tandem.InputError, match=f"constants.values.{key}"):
            make(a=1, **{key: value})


def test_a_task_file_changes_the_one_that_it_is_from():
    presets = {"default": {"ppo": {"envs": 12, "algorithm": {"gamma": 0.5}}}}
    toy.write(folder="base", presets=presets, events={"mass": {"add": 1}})
    write(
        "middle/task.json", **{"from": "../base/toy.json"}, episode_seconds=3, events={"mass": None}
    )
    last = write(
        "last.json", **{"from": "middle/task.json"}, presets={"default": {"*": {"envs": 8}}}
    )
    found = resolved(last)
    assert (found["envs"], found["algorithm"]["gamma"]) == (8, 0.5)
    assert (found["task"]["name"], found["task"]["episode_seconds"]) == ("last", 3)
    assert not found["task"].get("events")


def test_a_robot_is_taken_from_another_task_alone():
    robot = {"from": "go2_joystick_flat", "kp": 20}
    task = write(
        "task.json",
        robot=robot,
        rewards={"alive": {"weight": 1}},
        observations={"actor": {"joint_pos": {}}},
    )
    found = resolved(task)
    assert found["task"]["robot"]["kp"] == [20] * 12 and list(found["task"]["rewards"]) == ["alive"]
    assert found["algorithm"]["symmetry"] is False


def test_files_that_take_from_each_other_are_refused():
    write("a.json", **{"from": "b.json"})
    write("b.json", **{"from": "a.json"})
    said = run("train", "--task", "a.json", status=2).stderr
    assert ".json: from" in said and "circle" in said


def test_the_most_specific_key_of_a_preset_wins_in_any_order():
    keys = {"ppo": {"envs": 6}, "PPO, appo": {"envs": 5, "seed": 5}, "*": {"envs": 4, "seed": 4}}
    task = toy.write(presets={"default": keys})
    found = [resolved(task, "--algo", name) for name in ("ppo", "appo", "fastsac")]
    assert [(one["envs"], one["seed"]) for one in found] == [(6, 5), (5, 5), (4, 4)]
    task = toy.write(presets={"default": {"ppo,fastsack": {}}})
    assert '"fastsack"' in run("train", "--task", task, "--iterations", 0).stderr


def test_a_step_is_scored_on_the_command_that_the_policy_saw():
    velocity = {"x": [-1, 1], "y": [-1, 1], "yaw": 0, "resample_seconds": 0.04}
    observations = {"actor": {"command": {}, "base_lin_vel": {}}}
    rewards = {"linear_error": {"weight": 50}}
    env, _ = toy.make(
        envs=4, commands={"velocity": velocity}, rewards=rewards, observations=observations
    )
    seen = env.reset(seed=1)[0]
    for step in range(1, 7):
        obs, reward, *_ = env.step(np.zeros((4, 8), np.float32))
        assert reward == pytest.approx(np.linalg.norm(seen[:, :2] - obs[:, 3:5], axis=1), abs=1e-5)
        assert np.array_equal(obs[:, :3], seen[:, :3]) == (step % 2 == 1)
        seen = obs
