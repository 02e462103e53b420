"""Variants of a task, several tasks in one run, and the scene "edit"."""

import json
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import EXAMPLES, metrics, policy, settings, tandem_json
from conftest import tandem as run

import tandem

SIMS = ["simd", "mujoco", "motrix"]
THREE = EXAMPLES / "panda_three_tasks.json"
BRIEF = ["--envs", 11, *settings(learner__threads=1, algorithm__steps=4)]


def feet_of(radius):
    return {"scene": {"plugin": "edit", "geoms": {"*_foot": {"size": [radius]}}}}


SIZES = {"small": feet_of(0.01), "plain": {}, "large": feet_of(0.04)}


@pytest.mark.parametrize("sim", SIMS)
def test_each_block_of_environments_simulates_its_own_model(sim):
    observations = {"actor": {"variant": {}}, "critic": {"position": {"frame": "fl_foot"}}}
    events = {"reset_base": {"z": 0.025}}
    env, _ = toy.make(sim=sim, envs=20, variants=SIZES, observations=observations, events=events)
    for _ in range(40):
        obs, *_, info = env.step(np.zeros(env.action_space.shape, np.float32))
    variant = [0] * 7 + [1] * 7 + [2] * 6
    assert np.array_equal(obs, np.eye(3)[variant])
    assert info["critic_obs"][:, 2] == pytest.approx(np.take([0.01, 0.02, 0.04], variant), abs=3e-3)


def test_a_variants_terms_and_time_limit_hold_in_it_alone():
    one = {
        "episode_seconds": 0.06,
        "commands": {"goal": {"expr": "2"}},
        "rewards": {"own": {"expr": "command('goal')", "weight": 5}},
        "scores": {"level": {"expr": "1"}},
        "observations": {"actor": {"secret": {"expr": "7", "noise": 0.1}}},
    }
    other = {
        "commands": {"goal": {"expr": "3"}},
        "terminations": {"late": {"expr": "time > 0.09"}},
        "scores": {"level": {"expr": "4"}},
    }
    observations = {"actor": {"goal": {"term": "command", "command": "goal"}}}
    env, _ = toy.make(envs=3, variants={"one": one, "other": other}, observations=observations)
    steps = [env.step(np.zeros((3, 8), np.float32)) for _ in range(5)]
    obs, reward, *_ = steps[0]
    assert obs == pytest.approx(np.array([[2, 7], [2, 7], [3, 0]]), abs=0.1) and obs[2, 1] == 0
    assert reward == pytest.approx([0.22, 0.22, 0.02])
    assert steps[2][3].tolist() == [True, True, False] and steps[4][2].tolist() == [
        False,
        False,
        True,
    ]
    found = env.metrics()
    assert [
        found[f"{place}scores/level"] for place in ("", "variants/one/", "variants/other/")
    ] == [2, 1, 4]
    assert found["variants/one/rewards/own"] == 10 and "variants/other/rewards/own" not in found
    assert found["reward"] == pytest.approx(found["rewards/own"] + found["rewards/alive"])


@pytest.mark.parametrize("sim", ["simd", "mujoco"])
def test_a_run_of_several_models_resumes_exactly_on_other_threads_and_without_its_files(sim):
    toy.write(("0.15 0.05 0.03", "0.2 0.05 0.03"), folder="long")
    variants = SIZES | {"long": {"model": "long/toy.xml"}}
    task = toy.write(
        variants=variants, episode_seconds=0.1, events={"reset_joints": {"position": [-0.2, 0.2]}}
    )
    flags = ["--task", task, "--sim", sim, *BRIEF]
    run("train", *flags, "--threads", 1, "--iterations", 4, "--out", "whole")
    run("train", *flags, "--threads", 2, "--iterations", 2, "--out", "parts")
    Path("long/toy.xml").unlink()
    run("train", "--resume", "parts", "--iterations", 4)
    assert policy("parts") == policy("whole")


@pytest.mark.parametrize(
    ("variants", "problem"),
    [
        (
            {
                "a": {
                    "scene": {
                        "plugin": "edit",
                        "add": {"b": {"size": [1, 1, 1], "position": [3, 0, 1]}},
                    }
                }
            },
            "a.scene: its model has 11 bodies",
        ),
        ({"a": {"rewards": {"alive": {"weight": 2}}}}, "rewards/alive for all variants"),
        ({"a": {"reward": {}}}, 'did you mean "rewards"'),
        ({"a": {"observations": {"acter": {}}}}, 'did you mean "actor"'),
        (
            {"a": {"scene": {"plugin": "edit", "geoms": {"trunc": {"size": [1]}}}}},
            'did you mean "trunk"',
        ),
        (
            {"a": {"scene": {"plugin": "edit", "geoms": {"trunk": {"size": [1]}}}}},
            "list of 3 for a box",
        ),
        (
            {"a": {"scene": {"plugin": "edit", "geoms": {"trunk": {"sise": [1]}}}}},
            'did you mean "size"',
        ),
        ({"a": {}, "b": {}, "c": {}}, "2 environments are too few for 3 variants"),
    ],
)
def test_wrong_variants_are_refused(variants, problem):
    with pytest.raises(tandem.InputError, match=problem):
        toy.make(envs=2, variants=variants)


def test_edit_keeps_the_place_of_a_geom_that_was_given_by_its_ends():
    rod = '<geom name="trunk" type="capsule" size="0.03" fromto="0.1 0 0 0.3 0 0" mass="4"/>'
    scene = {"plugin": "edit", "geoms": {"trunk": {"type": "box", "size": [0.01, 0.02, 0.1]}}}
    seen = {"pose": {"expr": "[pos('trunk'), abs(local('trunk', [1, 0, 0]))]"}}
    env, _ = toy.make((toy.TRUNK, rod), scene=scene, observations={"actor": seen})
    assert env.reset()[0][0] == pytest.approx([0.2, 0, toy.HEIGHT, 0, 0, 1], abs=1e-5)


def test_several_tasks_train_one_policy_that_is_scored_on_each_apart():
    run("train", "--task", THREE, *BRIEF, "--iterations", 2, "--out", "run")
    names = ["panda_reach", "panda_push", "panda_pick_cube"]
    assert "variants/panda_push/rewards/carry" in metrics("run")[-1]
    assert "variants/panda_reach/rewards/lift" not in metrics("run")[-1]
    described = json.loads(Path("run/export/policy.json").read_text())
    assert described["observations"][-1]["variants"] == names
    score = tandem_json("eval", "run", "--envs", 6)
    assert [score[f"variants/{name}/episodes"] for name in names] == [2, 2, 2]
    alone = tandem_json("eval", "run", "--envs", 6, "--set", "task.variant=panda_push")
    assert alone["variants/panda_push/episodes"] == alone["episodes"] == 6
    exported = tandem_json("eval", "run/export", "--task", THREE, "--envs", 6)
    assert exported["reward"] == pytest.approx(score["reward"], rel=1e-3)


def test_tasks_keep_their_own_models_observations_and_files():
    first = toy.write(
        folder="a", name="a", observations={"actor": {"joint_pos": {}, "x": {"expr": "1"}}}
    )
    second = toy.write(
        (f'pos="0 0 {toy.HEIGHT}"', 'pos="0 0 0.5"'),
        folder="b",
        name="b",
        observations={
            "actor": {"joint_pos": {}, "x": {"expr": "[2, 3]"}},
            "critic": {"position": {}},
        },
    )
    env = tandem.make({"from": [str(first), str(second)]}, 2)
    obs, info = env.reset(seed=1)
    assert obs[:, 8:].tolist() == [[1, 0, 1, 0, 0], [0, 1, 0, 2, 3]]
    assert info["critic_obs"][:, -1].tolist() == [0, 0.5]
    run("train", "--tasks", f"{first},{second}", *BRIEF, "--iterations", 1, "--out", "run")
    assert tandem_json("eval", "run", "--envs", 2)["task"] == "a+b"


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (
            ["--tasks", "go2_joystick_flat,go2_getup"],
            "go2_joystick_flat and go2_getup differ in robot.kd",
        ),
        (["--tasks", "go2_getup,go2_getup"], "another of the tasks has it too"),
        (["--tasks", f"{THREE},panda_pick_cube"], "is several tasks itself"),
        (["--task", THREE, "--preset", "hardware"], 'unknown choice "hardware"'),
        (["--task", THREE, "--set", "task.rewards.carry.weight=1"], "rewards.carry"),
    ],
)
def test_tasks_that_cannot_share_a_policy_are_refused(flags, problem):
    assert problem in run("train", *flags, status=2).stderr


def test_eval_scores_each_environments_first_episode_alone():
    # Half the episodes fail at once, and would count again after each restart.
    task = toy.write(
        episode_seconds=0.4,
        commands={"luck": {"term": "uniform", "low": [0], "high": [1]}},
        terminations={"unlucky": {"expr": "command('luck') < 0.5"}},
        scores={"success": {"expr": "not failed", "at_end": True}},
    )
    run("train", "--task", task, *BRIEF, "--iterations", 0, "--out", "run")
    score = tandem_json("eval", "run", "--envs", 64)
    assert score["scores/success"] == score["survived"] == pytest.approx(0.5, abs=0.2)
