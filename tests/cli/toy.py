"""A small quadruped whose model and task a test changes by substitution."""

import json
import warnings
from pathlib import Path

import numpy as np

import tandem

CORNERS = {"fl": (1, 1), "fr": (1, -1), "hl": (-1, 1), "hr": (-1, -1)}
JOINTS = [f"{leg}_{joint}" for leg in CORNERS for joint in ("hip", "knee")]
FEET = [f"{leg}_foot" for leg in CORNERS]
HEIGHT = 0.22
FLOOR = '<geom name="floor" type="plane" size="0 0 1"/>'
TRUNK = '<geom name="trunk" type="box" size="0.15 0.05 0.03" mass="4"/>'
LEGS = "".join(
    f"""<body name="{leg}_thigh" pos="{0.15 * x} {0.1 * y} 0">
    <joint name="{leg}_hip" axis="1 0 0" range="-0.6 0.6"/><geom size="0.02" mass="0.2"/>
    <body name="{leg}_shin" pos="0 0 -0.1"><joint name="{leg}_knee" axis="0 1 0" range="-1 0.3"/>
    <geom name="{leg}_foot" size="0.02" pos="0 0 -0.1" mass="0.1"/></body></body>"""
    for leg, (x, y) in CORNERS.items()
)
SERVOS = "".join(f'<position joint="{joint}" kp="30" kv="0.5"/>' for joint in JOINTS)
MODEL = f"""<mujoco><compiler angle="radian"/><option timestep="0.005" integrator="implicitfast"/>
<default><joint armature="0.01"/></default><worldbody>{FLOOR}
<body name="base" pos="0 0 {HEIGHT}"><freejoint/><site name="imu" pos="0.05 0 0"/>{TRUNK}{LEGS}
</body></worldbody><actuator>{SERVOS}</actuator></mujoco>"""
MIRROR = {
    "left": ["fl_hip", "fl_knee", "hl_hip", "hl_knee"],
    "right": ["fr_hip", "fr_knee", "hr_hip", "hr_knee"],
    "negate": ["fl_hip", "hl_hip"],
}


def write(*edits, folder=".", **sections):
    """Each edit is (old, new) in the model. Returns the task's file."""
    model = MODEL
    for old, new in edits:
        assert old in model
        model = model.replace(old, new)
    task = {
        "episode_seconds": 2,
        "rewards": {"alive": {"weight": 1}},
        "observations": {"actor": {"joint_pos": {}}, "critic": {"actor": {}, "position": {}}},
        **sections,
        "robot": {"model": "toy.xml", "joints": JOINTS, **sections.get("robot", {})},
    }
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "toy.xml").write_text(model)
    Path(folder, "toy.json").write_text(json.dumps(task))
    return Path(folder, "toy.json")


def write_recall(**actor):
    """The last action must repeat a cue in [-1, 1], which shows only at the first of 8 steps."""
    return write(
        episode_seconds=0.16,
        commands={"velocity": {"x": [-1, 1], "y": 0, "yaw": 0}},
        rewards={"recall_error": {"weight": -50}},
        scores={"recall_error": {}},
        observations={"actor": actor or {"cue": {}}, "critic": {"command": {}}},
    )


def top(xml):
    """The edit that adds a section to the model."""
    return "<worldbody>", xml + "<worldbody>"


def make(*edits, sim=None, envs=1, **sections):
    """The environment, after a reset, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env = tandem.make(write(*edits, **sections), envs, sim)
        env.reset(seed=1)
    return env, "\n".join(str(one.message) for one in caught)


def run(env, steps, action=0.0):
    """The critic's last observation of the first environment."""
    for _ in range(steps):
        info = env.step(np.full(env.action_space.shape, action, np.float32))[4]
    return info["critic_obs"][0]
