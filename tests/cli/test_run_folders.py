"""A run folder stands alone, and says what it was trained with."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import toy
from conftest import metrics, policy, settings, small, tandem, tandem_json
from toy import HEIGHT, JOINTS

TETRAHEDRON = "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
EVERY_ITERATION = settings(checkpoint__every_seconds=0, checkpoint__keep=10)


def write_clip(hip):
    np.savetxt("project/clip.csv", np.tile([0, 0, HEIGHT, 0, 0, 0, 1, hip, *[0] * 7], (31, 1)))


def write_project(meshes="../meshes"):
    """A model with an include and a mesh that has mass, and a clip."""
    Path("project/meshes").mkdir(parents=True)
    Path("project/meshes/badge.obj").write_text(TETRAHEDRON)
    write_clip(0.1)
    task = toy.write(
        ('angle="radian"', f'angle="radian" meshdir="{meshes}"'),
        toy.top('<asset><mesh file="badge.obj"/></asset>'),
        (
            "<freejoint/>",
            '<freejoint/><geom type="mesh" mesh="badge" contype="0" conaffinity="0"/>',
        ),
        (f"<actuator>{toy.SERVOS}</actuator>", '<include file="servos.xml"/>'),
        ('mass="4"', 'mass="4.123456789012"'),
        folder="project/robot",
        commands={"motion": {"files": ["../clip.csv"], "bodies": ["base"]}},
        action={"term": "joint_residual"},
    )
    task.with_name("servos.xml").write_text(f"<mujoco><actuator>{toy.SERVOS}</actuator></mujoco>")
    return task


def train(task, out, iterations, *flags):
    return tandem(
        "train", "--task", task, "--envs", 8, "--iterations", iterations, "--out", out, *flags
    )


def description(folder):
    return json.loads(Path(folder, "policy.json").read_text())


def edit_manifest(run, **algorithm):
    path = Path(run, "manifest.json")
    manifest = json.loads(path.read_text())
    manifest["algorithm"] |= algorithm
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_moved_run_works_after_its_project_is_deleted(absolute):
    task = write_project(Path("project/meshes").absolute() if absolute else "../meshes")
    train(task, "whole", 4, "--sim", "mujoco")
    train(task, "first", 2, "--sim", "mujoco")
    shutil.rmtree("project")
    Path("first").rename("moved")
    assert tandem("train", "--resume", "moved", "--iterations", 4).stderr == ""
    assert policy("moved") == policy("whole")
    assert tandem_json("eval", "moved", "--sim", "simd")["diverged"] == 0
    tandem("train", "--init-from", "moved", "--iterations", 1, "--out", "next")
    shutil.rmtree("moved")
    tandem("export", "next", "--to", "out")
    assert description("out")["frames"][0] == 0.1


def test_an_edited_source_changes_nothing_and_an_edited_copy_is_refused():
    train(write_project(), "run", 0)
    write_clip(0.2)
    assert "clip.csv has changed" in tandem("export", "run", "--to", "out").stderr
    assert description("out") == description("run/export")
    (copy,) = Path("run/files").rglob("*.obj")
    copy.write_text(TETRAHEDRON.replace(".05", ".06"))
    assert f"{copy.name}, which the run copied" in tandem("eval", "run", status=2).stderr


def test_init_from_brings_the_runs_task_and_prints_what_differs():
    train(toy.write(events={"mass": {"add": [0, 1]}}), "first", 1, "--set=algorithm.gamma=0.9")
    said = tandem(
        "train", "--init-from", "first", "--set=task.rewards.alive.weight=2", "--out", "next"
    )
    assert "of first, iteration 1" in said.stdout.replace(f"{Path.cwd()}/", "")
    assert [line for line in said.stdout.splitlines() if "->" in line] == [
        "  task.rewards.alive.weight: 1 -> 2"
    ]
    other = tandem("train", "--init-from", "first", "--task", toy.write(), "--iterations", 0).stdout
    assert 'task.events.mass: {"term":"mass"' in other and "algorithm.gamma: 0.9 ->" in other


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    commands = {
        label: {"term": "velocity", "x": 0, "y": 0, "yaw": 0} for label in ("velocity", "other")
    }
    actor = {"joint_pos": {}, "base_ang_vel": {}, "command": {}}
    observations = {"actor": actor, "critic": {"actor": {}, "base_lin_vel": {}}}
    task = toy.write(folder=folder, commands=commands, observations=observations)
    train(task, folder / "run", 0, "--algo", "fastsac")
    return folder / "run"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (f"task.robot.joints={json.dumps(JOINTS[::-1])}", "task.robot.joints"),
        ("task.robot.default_pos=0.1", "task.robot.default_pos"),
        ("task.action.scale=0.5", "task.action.scale"),
        ("task.action.term=joint_increment", "task.action.term"),
        ("algorithm.action_scale=2", "algorithm.action_scale"),
        ("task.observations.actor.joint_pos.scale=2", "joint_pos@0.scale"),
        ("task.observations.actor.base_ang_vel.frame=imu", "base_ang_vel@8.frame"),
        ("task.observations.actor.command.command=other", "command@11.command"),
    ],
)
def test_weights_are_refused_where_inputs_or_outputs_mean_something_else(trained, change, named):
    for command in (["eval", trained], ["train", "--init-from", trained]):
        said = tandem(*command, f"--set={change}", status=2).stderr
        assert named in said and "then:" in said and "now:" in said


def test_what_leaves_their_meaning_alone_is_free(trained):
    free = settings(
        task__observations__actor__joint_pos__noise=0.1,
        task__action__delay_seconds=0.02,
        task__robot__kp=20,
        task__commands__velocity__x=0.5,
    )
    tandem("train", "--init-from", trained, *free)
    other_critic = "--set=task.observations.critic.position={}"
    assert tandem_json("eval", trained, other_critic) == tandem_json("eval", trained)


def test_an_earlier_checkpoint_is_exported_beside_the_final_policy():
    train(toy.write(), "run", 3, *EVERY_ITERATION)
    final = policy("run")
    assert tandem_json("export", "run/checkpoints/000000001.ckpt")["export"].endswith("export_1")
    assert policy("run") == final != Path("run/export_1/policy.onnx").read_bytes()
    for folder, iteration in [("run/export", 3), ("run/export_1", 1)]:
        assert description(folder).items() >= {"run": "run", "iteration": iteration}.items()


@pytest.mark.parametrize(
    ("algorithm", "flags"),
    [
        ("ppo", ["--set=algorithm.kl_target=0"]),
        ("ppo", ["--set=algorithm.kl_target=0.02"]),
        ("fastsac", []),
    ],
)
def test_a_resume_honours_an_edited_learning_rate(algorithm, flags):
    tandem("train", *small(algorithm), *flags, "--iterations", 3, "--out", "run")
    edit_manifest("run", learning_rate=1e-7)
    said = tandem("train", "--resume", "run", "--iterations", 4).stdout
    assert "now in effect: algorithm.learning_rate" in said
    before, after = (line["learner/learning_rate"] for line in metrics("run")[-2:])
    # An adapted rate rises to its floor, and on from there within the iteration.
    assert after != before and after < (1e-6 if "0.02" not in str(flags) else 1e-2)


def test_a_resume_names_an_edit_that_comes_too_late():
    train(toy.write(), "run", 1)
    edit_manifest("run", initial_sigma=0.01)
    assert "initial_sigma has no effect" in tandem("train", "--resume", "run").stderr


def test_a_resume_prefers_a_checkpoint_whose_replay_is_whole():
    tandem("train", *small("fastsac"), *EVERY_ITERATION, "--iterations", 4, "--out", "run")
    whole = policy("run")
    max(Path("run/replay").iterdir()).unlink()
    shutil.copytree("run", "chosen")
    said = tandem("train", "--resume", "run")
    assert "after iteration 3" in said.stdout and "not whole" in said.stderr
    assert policy("run") == whole
    assert "lacks" in tandem("train", "--resume", "chosen/checkpoints/000000004.ckpt").stderr
