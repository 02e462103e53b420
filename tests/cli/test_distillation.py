"""`--algo distill --teacher RUN`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import (
    ALGORITHMS,
    RELEASES,
    assert_test_vectors_hold,
    metrics,
    policy,
    run_onnx,
    settings,
    small,
    tandem,
    tandem_json,
)

from tandem import train as train_from_python

SEES_VELOCITY = "--set=task.observations.actor.base_lin_vel={}"


def distill(teacher, *flags, **options):
    return tandem(
        "train", "--algo", "distill", "--teacher", teacher, "--envs", 32, *flags, **options
    )


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    run = tmp_path_factory.mktemp("teacher") / "run"
    tandem("train", *small("ppo"), SEES_VELOCITY, "--iterations", 2, "--out", run)
    return run


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_student_comes_to_act_as_a_teacher_of_any_algorithm(algorithm):
    tandem("train", *small(algorithm), "--iterations", 3, "--out", "teacher")
    distill("teacher", "--iterations", 40, "--set=task.episode_seconds=0.2", "--out", "student")
    obs = np.float32(assert_test_vectors_hold("student")["obs"])
    theirs = run_onnx("teacher", obs)
    assert np.linalg.norm(run_onnx("student", obs) - theirs) < 0.5 * np.linalg.norm(theirs)


def test_a_student_needs_memory_to_follow_a_teacher_that_sees_more(test_plugins):
    def error(run):
        return tandem_json("eval", run, "--envs", 512)["scores/recall_error"]

    flags = ["--task", toy.write_recall(command={}), "--set=algorithm.gamma=0.5"]
    tandem("train", *flags, "--envs", 64, "--iterations", 60, "--out", "teacher")
    flags = ["--task", toy.write_recall(), "--iterations", 80]
    distill("teacher", *flags, "--out", "forgetful")
    distill("teacher", *flags, "--set=algorithm.memory=lstm", "--out", "lstm")
    # A teacher with memory keeps its own state.
    distill("lstm", *flags, "--set=algorithm.memory=gru", "--out", "gru")
    assert error("forgetful") > 0.25
    assert max(error("lstm"), error("gru")) - 0.01 < error("teacher") < 0.06


def test_the_students_folder_stands_alone(teacher):
    shutil.copytree(teacher, "teacher")
    assert distill("teacher", "--iterations", 4, "--out", "whole").stderr == ""
    distill("teacher", "--iterations", 2, "--out", "first")
    shutil.rmtree("teacher")
    Path("first").rename("moved")
    assert tandem("train", "--resume", "moved", "--iterations", 4).stderr == ""
    tandem("train", "moved/manifest.json", "--iterations", 4, "--out", "again")
    assert policy("moved") == policy("whole") == policy("again")
    assert tandem_json("eval", "moved", "--envs", 2)["diverged"] == 0
    seen = json.loads(Path("moved/export/policy.json").read_text())["observations"]
    assert "base_lin_vel" not in [entry["term"] for entry in seen]
    tandem("train", "--init-from", "moved", "--iterations", 1, "--out", "further")
    assert "learner/imitation_loss" in metrics("further")[0]
    tandem("train", "--algo", "ppo", "--init-from", "moved", "--iterations", 0, "--out", "tuned")
    assert policy("tuned") == policy("moved")


def test_a_resume_carries_the_state_of_a_teacher_with_memory():
    tandem(
        "train", *small("ppo"), "--set=algorithm.memory=gru", "--iterations", 1, "--out", "teacher"
    )
    flags = settings(algorithm__memory="lstm")
    distill("teacher", *flags, "--iterations", 4, "--out", "whole")
    distill("teacher", *flags, "--iterations", 2, "--out", "run")
    tandem("train", "--resume", "run", "--iterations", 4)
    assert policy("run") == policy("whole")


def test_a_released_run_can_teach():
    stored = RELEASES[0] / "runs/fastsac"
    tandem(
        "train",
        stored / "manifest.json",
        "--algo",
        "distill",
        "--teacher",
        stored,
        "--iterations",
        20,
        "--out",
        "run",
    )
    losses = [line["learner/imitation_loss"] for line in metrics("run")]
    assert losses[-1] < losses[0] / 2


def test_python_takes_a_teacher(teacher):
    result = train_from_python(
        algo="distill", teacher=teacher, num_envs=8, iterations=1, quiet=True
    )
    assert result.metrics()[0]["learner/imitation_loss"] > 0


@pytest.mark.parametrize(
    ("flag", "named"),
    [
        ("--task=g1_walk_flat", "task.robot.joints"),
        ("--set=task.control_dt=0.04", "task.control_dt"),
        ("--set=task.action.scale=0.5", "task.action.scale"),
        (
            "--set=task.robot.default_pos=[0,1,-1.5,0,1,-1.5,0,1,-1.5,0,1,-1.5]",
            "task.robot.default_pos",
        ),
    ],
)
def test_a_teacher_that_does_not_fit_is_refused(teacher, flag, named):
    said = distill(teacher, flag, status=2).stderr
    assert str(teacher) in said and named in said and not Path("runs").exists()


def test_a_teacher_whose_observations_cannot_be_made_is_refused():
    commands = {"velocity": {"x": 0, "y": 0, "yaw": 0}}
    task = toy.write(commands=commands, observations={"actor": {"command": {}}})
    tandem("train", "--task", task, "--iterations", 0, "--out", "teacher")
    said = distill("teacher", "--task", toy.write(), status=2).stderr
    assert "does not fit the task" in said and "task.observations.actor.command" in said


def test_other_gains_are_reported(teacher):
    assert "task.robot.kp" in distill(teacher, "--set=task.robot.kp=20", "--iterations", 0).stderr


def test_a_teacher_and_the_algorithm_need_each_other(teacher):
    assert "--teacher RUN" in tandem("train", "--algo", "distill", status=2).stderr
    assert "--algo distill" in tandem("train", "--teacher", teacher, status=2).stderr
    assert "nowhere" in distill("nowhere", status=2).stderr
    assert "multiple of" in distill(teacher, "--set=algorithm.gradient_length=5", status=2).stderr
