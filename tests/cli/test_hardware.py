"""The hardware preset, eval --robustness, and the export for Unitree's controller."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import toy
import yaml
from conftest import ARM, GO2, ROOT, policy, run_onnx, settings, tandem, tandem_json

# So that one worker trains the fixture.
pytestmark = pytest.mark.xdist_group("hardware")
HARDWARE = ["--preset", "hardware"]


def manifest(run):
    return json.loads(Path(run, "manifest.json").read_text())


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    run = tmp_path_factory.mktemp("walker") / "run"
    shorter = ["--iterations", 200, "--set=algorithm.decay_iterations=200", "--envs", 256]
    tandem("train", *HARDWARE, *shorter, "--threads", 1, "--out", run)
    return run


@pytest.mark.parametrize(
    ("task", "sim"),
    [
        *(("go2_joystick_flat", sim) for sim in ("simd", "mujoco", "motrix")),
        ("go2_joystick_rough", "simd"),
        ("g1_walk_flat", "simd"),
    ],
)
def test_the_preset_resumes_exactly(task, sim):
    flags = [*HARDWARE, "--task", task, "--sim", sim, "--envs", 8]
    flags += settings(task__episode_seconds=0.4, task__events__kick__pause_seconds="[0.04,0.2]")
    flags += settings(task__randomisation_ramp__steps="[10,50]", checkpoint__every_seconds=0)
    result = tandem("train", *flags, "--iterations", 3, "--out", "whole")
    assert sim == "motrix" or not result.stderr
    tandem("train", *flags, "--iterations", 1, "--out", "parts")
    tandem("train", "--resume", "parts", "--iterations", 3)
    assert policy("whole") == policy("parts")
    assert manifest("whole")["task"]["action"]["delay_in_substeps"]


def test_a_preset_starts_from_other_presets_and_files():
    Path("shared.json").write_text('{"*": {"envs": 7, "seed": 5}, "appo": {"seed": 6}}')
    presets = {
        "default": {"*": {"envs": 9, "seed": 3, "iterations": 0}},
        "mine": {"from": ["default", "../shared.json"], "ppo": {"envs": 4}},
    }
    tandem(
        "train",
        "--task",
        toy.write(folder="tasks", presets=presets),
        "--preset",
        "mine",
        "--out",
        "run",
    )
    assert [manifest("run")[key] for key in ("envs", "seed", "iterations")] == [4, 5, 0]


@pytest.mark.parametrize(
    ("base", "words"),
    [("default", "leads in a circle"), ("defualt", '"default"'), ("gone.json", "gone.json")],
)
def test_a_wrong_base_of_a_preset_is_named(base, words):
    task = toy.write(presets={"default": {"from": base}})
    error = tandem("train", "--task", task, status=2).stderr
    assert "toy.json: presets.default.from" in error and words in error


def test_a_derived_file_s_default_preset_is_part_of_the_hardware_one():
    presets = {"default": {"*": {"task": {"robot": {"kp": 20}}}}}
    Path("mine.json").write_text(json.dumps({"from": "go2_joystick_flat", "presets": presets}))
    tandem(
        "train", "--task", "mine.json", *HARDWARE, "--envs", 8, "--iterations", 0, "--out", "run"
    )
    task = manifest("run")["task"]
    assert task["robot"]["kp"] in (20, [20] * 12) and "kick" in task["events"]


def test_a_recorded_task_does_not_pass_for_one_with_the_preset(finished):
    for flags in ([finished / "manifest.json"], ["--init-from", finished]):
        assert "name the task with --task" in tandem("train", *flags, *HARDWARE, status=2).stderr


def test_robustness_keeps_the_user_s_condition_and_judges_no_policy_that_never_works(walker):
    flags = ["--robustness", "--envs", 2, "--set=task.episode_seconds=2"]
    report = tandem_json("eval", walker, *flags, "--set=task.events.gravity.x=30")["robustness"]
    assert report["nominal"]["survived"] == 0 and not report["sweeps"]


def test_robustness_finds_where_a_walker_fails(walker):
    flags = ["--robustness", "--envs", 8, "--set=task.episode_seconds=2.9", "--threads", 1]
    report = tandem_json("eval", walker, *flags)["robustness"]
    assert report["nominal"]["survived"] > 0.8 and report["second_engine"]["sim"] == "mujoco"
    assert report["second_engine"]["survived"] > 0.5
    assert list(report["sweeps"]) == ["delay", "payload", "friction", "strength", "push"]
    for name, sweep in report["sweeps"].items():
        last, nominal, error = sweep["levels"][-1], report["nominal"], "scores/linear_error"
        assert last["survived"] < nominal["survived"] or last[error] > 1.1 * nominal[error], name
        assert sweep["fails_at"] is not None or name in ("payload", "friction"), name
    knee = report["motors"]["FL_calf_joint"]
    assert (knee["torque_limit"], knee["speed_limit"]) == pytest.approx((23.4, 30))
    assert knee["power_limit"] == pytest.approx(15 * 20.2 * 15 / 16.5)
    for quantity in ("torque", "speed", "power"):
        assert 0.02 < knee[f"peak_{quantity}"] / knee[f"{quantity}_limit"] < 1.001


def test_robustness_takes_an_arm_and_an_export():
    tandem(
        "train", "--task", ARM, "--iterations", 0, "--set=task.episode_seconds=0.2", "--out", "run"
    )
    for folder in ("run", "run/export"):
        text = tandem("eval", folder, "--robustness", "--envs", 2).stdout
        assert (
            "delay: still survives at 0.2 s" in text and "payload" not in text and "elbow" in text
        )


def test_a_separate_reader_walks_the_unitree_export(walker):
    tandem("export", walker, "--format", "Unitree", "--to", "out")
    reader = [sys.executable, ROOT / "bench/unitree_reader.py", "out", GO2]
    score = json.loads(subprocess.run(reader, capture_output=True, check=False).stdout)
    assert score["falls"] == 0 and score["linear_error"] < 0.25 and score["creep"] < 0.05


def test_the_unitree_network_turns_one_clock_into_the_actor_s():
    offsets = np.array([0, 0.3, 0.5])
    changes = {
        "gait_phase": {"history": 2, "offsets": offsets.tolist(), "scale": 0.5},
        "command": {"history": 3, "scale": 2},
        "joint_vel": {"joints": ["RR_*"], "clip": 9},
    }
    flags = [
        f"--set=task.observations.actor={json.dumps(changes)}",
        "--set=algorithm.symmetry=false",
    ]
    flags.append("--set=task.commands.velocity.x=[0.5,1]")
    tandem("train", *flags, "--iterations", 1, "--out", "run")
    folder = Path(tandem_json("export", "run", "--format", "unitree")["export"])
    described = yaml.safe_load((folder / "params/deploy.yaml").read_text())
    assert described["commands"]["base_velocity"]["ranges"]["lin_vel_x"] == [0, 1]
    terms = described["observations"]
    assert terms["joint_vel_rel"]["params"] == {"asset_cfg": {"joint_ids": [9, 10, 11]}}
    assert terms["joint_vel_rel"]["clip"] == [-9, 9] and terms["gait_phase"]["scale"] == [1, 1]
    onnx.checker.check_model(folder / "exported/policy.onnx", full_check=True)
    network = onnxruntime.InferenceSession(folder / "exported/policy.onnx")
    random = np.random.default_rng(1)
    for moves in np.ndindex(2, 2, 2):
        sensors = random.normal(size=33)
        commands = random.normal(size=(3, 3)) * np.where(moves, 1, 1e-3)[:, None]
        turns = random.uniform(size=(2, 1))

        def clock(angles):
            return np.hstack([np.sin(2 * np.pi * angles), np.cos(2 * np.pi * angles)])

        theirs = np.hstack([sensors, commands.ravel(), clock(turns).ravel()])
        resting = 0.5 * clock(turns + offsets) * np.array(moves)[1:, None]
        ours = np.hstack([sensors, commands.ravel(), resting.ravel()])
        action = network.run(None, {"obs": np.float32([theirs])})[0]
        assert action == pytest.approx(run_onnx("run", np.float32([ours])), abs=1e-4)


def test_the_g1_s_gains_are_in_the_order_of_its_motors():
    joints = ["right_*_joint", "waist_*", "left_*_joint"]
    gains = {"left_knee_joint": 77, "right_wrist_yaw_joint": 11}
    changes = settings(task__robot__joints=json.dumps(joints), task__robot__kp=json.dumps(gains))
    changes += settings(task__action__scale=0.25, task__rewards__pose_squared="null")
    tandem(
        "train",
        *HARDWARE,
        "--task",
        "g1_walk_flat",
        *changes,
        "--envs",
        8,
        "--iterations",
        0,
        "--out",
        "run",
    )
    tandem("export", "run", "--format", "unitree", "--to", "out")
    described = yaml.safe_load(Path("out/params/deploy.yaml").read_text())
    order = [*range(6, 12), *range(22, 29), 12, 13, 14, *range(6), *range(15, 22)]
    assert described["joint_ids_map"] == order
    assert (described["stiffness"][3], described["stiffness"][28]) == (77, 11)


ACTOR = "task.observations.actor."


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("algorithm.memory=gru", "hidden state"),
        (ACTOR + "base_lin_vel={}", 'actor.base_lin_vel: .* it has no "base_lin_vel"'),
        (ACTOR + "base_ang_vel.frame=imu", "only at the base"),
        (ACTOR + "again.term=joint_pos", "only once"),
        (ACTOR + "gait_phase.history=2", "as long a history"),
        (ACTOR + "command.command=gait", "only command is a velocity"),
        ("task.action.term=joint_increment", "task.action"),
        ('task.robot={"joints": ["F*_joint"], "mirror": null}', "task.robot.joints"),
    ],
)
def test_what_unitree_s_controller_cannot_run_is_refused(setting, words):
    flags = ["--set", setting, "--set=algorithm.symmetry=false", "--envs", 8, "--iterations", 0]
    tandem("train", *flags, "--out", "run")
    error = tandem("export", "run", "--format", "unitree", "--to", "out", status=2).stderr
    assert re.search(words, error) and not Path("out").exists()
