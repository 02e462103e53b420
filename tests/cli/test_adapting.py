"""AMP, HIM, HORA, RND and the convolutional actor, as a user runs them."""

from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ARM,
    ON_PPO,
    TASKS,
    assert_test_vectors_hold,
    metrics,
    policy,
    read_checkpoint,
    settings,
    tandem_json,
)
from conftest import tandem as run

import tandem


def checkpoint(folder, iteration):
    return read_checkpoint(Path(folder, f"checkpoints/{iteration:09}.ckpt"))


@pytest.mark.parametrize("method", ON_PPO)
def test_each_resumes_exactly_and_its_export_acts_as_it_does(method):
    run("train", *ON_PPO[method], "--iterations", 4, "--out", "whole")
    run("train", *ON_PPO[method], "--iterations", 1, "--out", "parts")
    for iterations in (3, 4):
        run("train", "--resume", "parts", "--iterations", iterations)
    assert policy("parts") == policy("whole")
    assert_test_vectors_hold("whole")
    assert tandem_json("eval", "whole", "--envs", 2)["diverged"] == 0


@pytest.mark.parametrize("method", ["him", "hora", "conv"])
def test_acting_and_learning_compute_the_same_means(method):
    run(
        "train",
        *ON_PPO[method],
        "--set=algorithm.learning_rate=0",
        "--iterations",
        2,
        "--out",
        "run",
    )
    assert abs(metrics("run")[-1]["learner/kl"]) < 1e-5


def test_horas_second_phase_changes_the_adapter_alone_and_acts_without_privilege():
    flags = [*ON_PPO["hora"], *settings(checkpoint__every_seconds=0, checkpoint__keep=9)]
    stopped = run("train", *flags, "--iterations", 2, "--out", "run")
    assert "adapter is not trained" in stopped.stderr
    assert "adapter is not trained" not in run("train", "--resume", "run", "--iterations", 4).stderr
    first, before, after = (checkpoint("run", iteration) for iteration in (1, 2, 4))

    def changed(one, other):
        names = (name for name in one if not np.array_equal(one[name], other[name]))
        return {name.split("/")[1] for name in names if name.startswith("learner/")}

    assert changed(before, after) == {"adapter", "hora"}
    assert {"actor", "critic"} < changed(first, before) and "adapter" not in changed(first, before)
    other = ["--set", "task.observations.privileged.base_lin_vel.scale=-9"]
    assert tandem_json("eval", "run", "--envs", 2, *other) == tandem_json(
        "eval", "run", "--envs", 2
    )


def test_a_hora_run_teaches_a_student():
    run("train", *ON_PPO["hora"], "--iterations", 3, "--out", "teacher")
    run(
        "train",
        "--algo",
        "distill",
        "--teacher",
        "teacher",
        "--envs",
        4,
        "--iterations",
        1,
        "--out",
        "student",
    )
    assert metrics("student")[0]["learner/imitation_loss"] > 0


def test_examples_are_successive_frames_of_a_clip_in_the_features_of_the_robot():
    file = TASKS / "motions/go2_trot.npz"
    files = {"files": [str(file)]}
    fields = {
        "task.commands.motion": {**files, "bodies": ["base"], "sampling": "uniform"},
        "task.events": None,
        "task.observations.critic": None,
        "task.observations.pair": {"style": {}, "style_examples": files},
    }
    env = tandem.make("go2_joystick_flat", 64, settings=fields)
    rows = env.reset(seed=1)[1]["groups"]["pair"]
    joints = np.load(file)["joint_pos"] - env.policy_description["default_pos"]
    robot, first, second = np.split(rows, 3, axis=1)
    for features in (robot, first):
        assert features[:, 6:10] == pytest.approx(np.tile([0, 0, -1, 0.3], (64, 1)), abs=1e-4)
        assert features[:, 0].max() > 0.5 and np.abs(features[:, 1]).max() < 0.41
    for now, then in zip(first[:, 10:], second[:, 10:], strict=True):
        errors = np.abs(joints[:-1] - now).max(1) + np.abs(joints[1:] - then).max(1)
        assert errors.min() < 1e-5


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--task", ARM, "--algo", "amp"], 'add task.observations.style with the term "style"'),
        (["--algo", "amp", "--set=task.observations.style.joint_vel={}"], "for two steps"),
        (
            ["--task", ARM, "--algo", "him"],
            'add task.observations.estimated with the term "base_lin_vel"',
        ),
        (
            ["--task", ARM, "--algo", "him", "--set=task.observations.estimated.joint_vel={}"],
            'a "history"',
        ),
        (["--task", ARM, "--algo", "hora"], "add task.observations.privileged"),
        (
            ["--task", ARM, "--algo", "hora", "--set=task.observations.privileged.joint_vel={}"],
            "at least 25 frames",
        ),
        (["--algo", "hora", "--set=algorithm.memory=gru"], "cannot work with hora"),
        (['--set=algorithm.rnd={"weight": 1, "group": "novel"}'], "add task.observations.novel"),
        (["--set=algorithm.rnd.wieght=1"], 'did you mean "weight"'),
    ],
)
def test_a_task_that_lacks_what_a_learner_needs_is_refused_with_what_to_add(flags, advice):
    assert advice in run("train", *flags, status=2).stderr
