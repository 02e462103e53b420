"""Scores an exported walking policy in stock MuJoCo and ONNX Runtime, whatever trained it."""

import json
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
from numpy.typing import NDArray

EPISODES = 32
SECONDS, SETTLING_SECONDS, WINDOW_SECONDS = 10, 1, 0.5
LOWEST_COMMAND, HIGHEST_COMMAND = (-0.6, -0.4, -0.8), (1.0, 0.4, 0.8)


@dataclass
class Score:
    linear_error: float
    yaw_error: float
    falls: int

    @property
    def passes(self) -> bool:
        return self.linear_error <= 0.12 and self.yaw_error <= 0.15 and self.falls <= 1


def score(export: Path, scene: Path) -> Score:
    """For a policy with the observations of go2_joystick_flat, and a scene with servos."""
    described = json.loads((export / "policy.json").read_text())
    policy = onnxruntime.InferenceSession(export / "policy.onnx")
    model = mujoco.MjModel.from_xml_path(str(scene))
    joints = [model.joint(name).id for name in described["joints"]]
    servos = [list(model.actuator_trnid[:, 0]).index(joint) for joint in joints]
    model.actuator_gainprm[servos, 0] = described["kp"]
    model.actuator_biasprm[servos, 1:3] = -np.column_stack([described["kp"], described["kd"]])
    period, home = described["control_dt"], np.array(described["default_pos"])
    clock = described["observations"][-1]

    def walk(command: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """The base's forward, sideways and turning speed at each step, or None after a fall."""
        data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        action, axes, speeds = np.zeros(len(joints)), np.empty((3, 3)), []
        for step in range(round(SECONDS / period)):
            mujoco.mju_quat2Mat(axes.ravel(), data.qpos[3:7])
            if axes[2, 2] < 0.5:
                return None
            speeds.append([*(data.qvel[:3] @ axes)[:2], data.qvel[5]])
            phase = 2 * np.pi * (clock["frequency"] * step * period + np.array(clock["offsets"]))
            pose, rates = data.qpos[model.jnt_qposadr[joints]], data.qvel[model.jnt_dofadr[joints]]
            parts = [data.qvel[3:6], -axes[2], pose - home, rates, action, command]
            obs = np.concatenate([*parts, np.sin(phase), np.cos(phase)], dtype=np.float32)
            action = policy.run(["action"], {"obs": obs[None]})[0][0]
            data.ctrl[servos] = home + action * described["action_scale"]
            mujoco.mj_step(model, data, round(period / model.opt.timestep))
        return np.array(speeds[round(SETTLING_SECONDS / period) :])

    errors = []
    for command in np.random.default_rng(0).uniform(LOWEST_COMMAND, HIGHEST_COMMAND, (EPISODES, 3)):
        if (speeds := walk(command)) is not None:
            miss = speeds.reshape(-1, round(WINDOW_SECONDS / period), 3).mean(1) - command
            errors.append([np.linalg.norm(miss[:, :2], axis=1).mean(), np.abs(miss[:, 2]).mean()])
    linear, yaw = np.mean(errors, 0) if errors else (np.inf, np.inf)
    return Score(round(float(linear), 3), round(float(yaw), 3), EPISODES - len(errors))
