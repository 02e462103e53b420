"""tandem task new, on files like those that makers publish."""

import json
import re
from pathlib import Path

import maker
import mujoco
import numpy as np
import pytest
from conftest import GO2, TASKS, tandem, tandem_json
from maker import CORNERS

TETRAHEDRON = "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def write_mjcf():
    """In parts, with a mesh, geared motors in another order, and no floor, keyframe or names."""
    legs = "".join(
        f"""<body pos="{0.2 * x} {0.1 * y} 0"><joint name="{leg}0" axis="1 0 0" range="-40 40"/>
        <geom size="0.04"/><body><joint name="{leg}1" range="-90 150"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.2"/>
        <body pos="0 0 -0.2"><joint name="{leg}2" range="-150 -30"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.2"/></body></body></body>"""
        for leg, (x, y) in CORNERS.items()
    )
    motors = "".join(f'<motor joint="{leg}{i}"/>' for i in (2, 0, 1) for leg in CORNERS)
    Path("robot/meshes").mkdir(parents=True)
    Path("robot/meshes/badge.obj").write_text(TETRAHEDRON)
    Path("robot/motors.xml").write_text(f"<mujoco><actuator>{motors}</actuator></mujoco>")
    Path("robot/dog.xml").write_text(
        f"""<mujoco><compiler meshdir="meshes"/><asset><mesh file="badge.obj"/></asset>
        <default><joint axis="0 1 0" armature="0.01"/><motor gear="30" ctrlrange="-1 1"/></default>
        <worldbody><body pos="0 0 2"><freejoint/><geom type="box" size="0.2 0.07 0.05"/>
        <geom type="mesh" mesh="badge" contype="0" conaffinity="0"/>{legs}</body></worldbody>
        <include file="motors.xml"/></mujoco>"""
    )
    return "robot/dog.xml"


def write_urdf():
    return maker.write("dog.urdf", maker.URDF)


def draft(model, *flags):
    said = tandem_json("task", "new", "--model", model, "--out", "mine/dog.json", *flags)
    text = re.sub("^//.*", "", Path("mine/dog.json").read_text(), flags=re.M)
    return "\n".join(said["guesses"]), json.loads(text)


@pytest.mark.parametrize("write", [write_mjcf, write_urdf])
def test_a_bare_file_becomes_a_task_whose_robot_stands(write):
    guesses, task = draft(write())
    assert all(f"{topic}: " in guesses for topic in ("Base", "Feet", "Floor", "Pose", "Gains"))
    assert task["rewards"]["gait_contact"]["offsets"] == [0, 0.5, 0.5, 0]
    hip, thigh, calf = task["robot"]["default_pos"][:3]
    assert hip == 0 and 0.5 < thigh < 1 and calf == pytest.approx(-2 * thigh, abs=0.02)

    Path("mine").rename("moved")
    scene = mujoco.MjModel.from_xml_path("moved/dog.scene.xml")
    assert scene.key_qpos[0, 2] == pytest.approx(0.4 * np.cos(thigh) + 0.02, abs=0.003)
    still = [
        "--set=task.action.scale=0",
        "--set=task.episode_seconds=2",
        "--set=task.events.reset_base=null",
    ]
    tandem("train", "--task", "moved/dog.json", *still, "--iterations", 0, "--out", "run")
    score = tandem_json("eval", "run")
    assert score["sim"] == "simd" and score["survived"] == 1


def test_the_task_learns_to_walk_as_it_is():
    draft(write_mjcf())
    tandem("train", "--task", "mine/dog.json", "--out", "run")
    score = tandem_json("eval", "run", "--sim", "mujoco", "--set=task.episode_seconds=4")
    assert score["survived"] > 0.8 and score["scores/linear_error"] < 0.25
    assert score["drive/standing_speed"] < 0.06


def test_a_humanoid_keeps_its_pose_and_gains_and_does_not_walk_on_its_hands():
    guesses, task = draft(TASKS / "robots/g1.xml")
    assert "Feet: left_ankle_roll_link, right_ankle_roll_link." in guesses
    assert "kp" not in task["robot"] and task["robot"]["default_pos"][3] == 0.669
    assert task["rewards"]["swing_load"]["offsets"] == [0, 0.5]


@pytest.mark.parametrize("name", ["go2_joystick_flat", "g1_walk_flat"])
def test_the_mirror_is_the_one_that_the_shipped_task_has(name):
    shipped = json.loads((TASKS / f"tasks/{name}.json").read_text())["robot"]
    _, task = draft(shipped["model"].replace("plugin://tasks", str(TASKS)))
    assert task["robot"]["mirror"] == shipped["mirror"]
    assert task["presets"]["default"]["ppo"]["algorithm"]["symmetry"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('pos="0.2 0.1 0"', 'pos="0.2 0.12 0"'),
        ('name="fl2"', 'name="fl2" axis="0 1 0.3"'),
        ('range="-40 40"/>', 'range="-40 40"/><geom size="0.01" mass="1"/>'),
    ],
)
def test_a_robot_whose_sides_differ_trains_with_no_mirror(old, new):
    model = Path(write_mjcf())
    model.write_text(model.read_text().replace(old, new, 1))
    guesses, task = draft(model)
    assert "Mirror: none, since fl" in guesses and "mirror" not in task["robot"]
    tandem("train", "--task", "mine/dog.json", "--envs", 8, "--iterations", 1)


def test_flags_replace_the_guesses():
    flags = ["--feet", "FL_calf, RR_calf", "--pose", "FL_hip_joint=0.1", "--kp", 50, "--kd", 2]
    _, task = draft(GO2, *flags, "--base", "base")
    assert task["rewards"]["gait_contact"]["feet"] == ["body:FL_calf", "body:RR_calf"]
    assert [task["robot"][key] for key in ("kp", "kd")] == [50, 2]
    assert task["robot"]["default_pos"][0] == 0.1 and "mirror" not in task["robot"]


@pytest.mark.parametrize(
    ("model", "flags", "named"),
    [
        (TASKS / "robots/allegro.xml", [], "--feet"),
        (GO2, ["--feet", "paw"], '"paw" is no body'),
        (GO2, ["--pose", "FL_hip_joint"], "= and a number"),
        (GO2, ["--base", "FL_hip"], "directly in <worldbody>"),
        (GO2, ["--kp", "stiff"], "--kp"),
        ("missing.xml", [], "missing.xml"),
        (__file__, [], "MuJoCo cannot load it"),
    ],
)
def test_what_it_cannot_use_or_guess_is_named_and_nothing_is_written(model, flags, named):
    said = tandem("task", "new", "--model", model, "--out", "dog.json", *flags, status=2).stderr
    assert named in said and list(Path().iterdir()) == []


def test_it_overwrites_nothing():
    Path("dog.scene.xml").write_text("mine")
    said = tandem("task", "new", "--model", GO2, "--out", "dog.json", status=2).stderr
    assert "dog.scene.xml exists" in said and Path("dog.scene.xml").read_text() == "mine"
    assert not Path("dog.json").exists()
