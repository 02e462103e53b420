"""Scores an exported walking policy in stock MuJoCo and ONNX Runtime, whatever trained it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime
from numpy.typing import NDArray

EPISODES = 32
SECONDS, SETTLING_SECONDS, WINDOW_SECONDS = 10, 1, 0.5
SPRINT_SECONDS, STOP_SECONDS = (1.5, 2.5), 2
LOWEST_COMMAND, HIGHEST_COMMAND = (-0.6, -0.4, -0.8), (1.0, 0.4, 0.8)

Doubles = NDArray[np.float64]


@dataclass
class Score:
    linear_error: float
    yaw_error: float
    falls: int

    def passes(self, limits: "Score") -> bool:
        return all(value <= getattr(limits, name) for name, value in vars(self).items())


QUADRUPED, HUMANOID = Score(0.12, 0.15, 1), Score(0.2, 0.25, 2)


class Walker:
    """A policy with observations of the shipped walking tasks, in a scene of its robot."""

    def __init__(self, export: Path, scene: Path) -> None:
        self.described = described = json.loads(Path(export, "policy.json").read_text())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.policy = onnxruntime.InferenceSession(Path(export, "policy.onnx"), options)
        self.model = model = mujoco.MjModel.from_xml_path(str(scene))
        self.joints = [model.joint(name).id for name in described["joints"]]
        self.servos = [list(model.actuator_trnid[:, 0]).index(joint) for joint in self.joints]
        kp, kd = described["kp"], described["kd"]
        # A motor becomes the servo that policy.json describes. Its controls were torques.
        is_motor = model.actuator_biastype[self.servos] == mujoco.mjtBias.mjBIAS_NONE
        model.actuator_ctrllimited[np.array(self.servos)[is_motor]] = False
        model.actuator_ctrlrange[self.servos] /= model.actuator_gear[self.servos, :1]
        model.actuator_gear[self.servos, 0] = 1
        limits = np.array([described["torque_low"], described["torque_high"]], float).T
        model.actuator_forcerange[self.servos] = np.where(np.isnan(limits), [-1e9, 1e9], limits)
        model.actuator_forcelimited[self.servos] = True
        model.actuator_biastype[self.servos] = mujoco.mjtBias.mjBIAS_AFFINE
        model.actuator_gainprm[self.servos, 0] = kp
        model.actuator_biasprm[self.servos, 1:3] = -np.column_stack([kp, kd])

    def walk(self, commands: Doubles) -> Doubles | None:
        """The base's forward, sideways and turning speed at each step, or None after a fall."""
        model, described = self.model, self.described
        period, home = described["control_dt"], np.array(described["default_pos"])
        entries = described["observations"]
        clocks = (entry for entry in entries if entry["term"] == "gait_phase")
        clock: Any = next(clocks, {"frequency": 0, "offsets": []})
        ports = described.get("memory", [])
        hidden = {port["input"]: np.zeros((1, port["width"]), np.float32) for port in ports}
        positions, velocities = model.jnt_qposadr[self.joints], model.jnt_dofadr[self.joints]
        data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        action, axes, speeds = np.zeros(len(home)), np.empty((3, 3)), []
        for step, command in enumerate(commands):
            mujoco.mju_quat2Mat(axes.ravel(), data.qpos[3:7])
            if axes[2, 2] < 0.5 or data.qpos[2] < model.key_qpos[0, 2] / 2:
                return None
            speeds.append([*(data.qvel[:3] @ axes)[:2], data.qvel[5]])
            phase = 2 * np.pi * (clock["frequency"] * step * period + np.array(clock["offsets"]))
            ticks = command.any() or "at_zero_command" not in clock
            measured = {
                "base_ang_vel": data.qvel[3:6],
                "projected_gravity": -axes[2],
                "joint_pos": data.qpos[positions] - home,
                "joint_vel": data.qvel[velocities],
                "last_action": action,
                "command": command,
                "gait_phase": ticks * np.append(np.sin(phase), np.cos(phase)),
            }
            parts = [
                np.clip(measured[one["term"]], *one.get("clip_range", [-np.inf, np.inf]))
                * one.get("scale", 1)
                for one in entries
            ]
            obs = np.concatenate(parts, dtype=np.float32)
            (action,), *states = self.policy.run(
                ["action", *(port["output"] for port in ports)], {"obs": obs[None], **hidden}
            )
            hidden = dict(zip(hidden, states, strict=True))
            data.ctrl[self.servos] = home + action * described["action_scale"]
            mujoco.mj_step(model, data, round(period / model.opt.timestep))
        return np.array(speeds)


def score(export: Path, scene: Path) -> Score:
    """Each episode follows one command, and then sprints and stops, where only falls count."""
    walker = Walker(export, scene)

    def steps(seconds: float) -> int:
        return round(seconds / float(walker.described["control_dt"]))

    commands = np.random.default_rng(0).uniform(LOWEST_COMMAND, HIGHEST_COMMAND, (EPISODES, 3))
    errors = []
    for command, sprint in zip(commands, np.linspace(*SPRINT_SECONDS, EPISODES), strict=True):
        phases = np.array([command, [HIGHEST_COMMAND[0], 0, 0], [0, 0, 0]])
        script = np.repeat(phases, [steps(SECONDS), steps(sprint), steps(STOP_SECONDS)], axis=0)
        if (speeds := walker.walk(script)) is not None:
            scored = speeds[steps(SETTLING_SECONDS) : steps(SECONDS)]
            miss = scored.reshape(-1, steps(WINDOW_SECONDS), 3).mean(1) - command
            errors.append([np.linalg.norm(miss[:, :2], axis=1).mean(), np.abs(miss[:, 2]).mean()])
    linear, yaw = np.mean(errors, 0) if errors else (np.inf, np.inf)
    return Score(round(float(linear), 3), round(float(yaw), 3), EPISODES - len(errors))
