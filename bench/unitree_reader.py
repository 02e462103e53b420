"""Runs a unitree_rl_lab policy folder on a Go2 or G1 in MuJoCo, as Unitree's controller would.

Shares no code with the exporter, so that it can catch the exporter's mistakes.
"""

import argparse
import json
import math
from collections import deque
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime
import yaml
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
TICK = 0.001  # The period of the motor commands and of the sticks' filter.
WINDOW = 500  # Ticks over which a velocity is averaged.
# Joint names in motor order.
GO2 = [f"{leg}_{part}" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
ARM = ["shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow"]
ARM += ["wrist_roll", "wrist_pitch", "wrist_yaw"]
G1 = [f"{side}_{part}" for side in ("left", "right") for part in LEG]
G1 += ["waist_yaw", "waist_roll", "waist_pitch"]
G1 += [f"{side}_{part}" for side in ("left", "right") for part in ARM]
# Sticks (lx, ly, rx): forward, left, turning left, backward.
MOVES = [(0.0, 0.5, 0.0), (-0.3, 0.0, 0.0), (0.0, 0.0, -0.5), (0.0, -0.4, 0.0)]
RELEASED = (0.0, 0.0, 0.0)


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def numbers(node: Any, key: str, shape: tuple[int, ...], unused: ArrayLike | None = None) -> Array:
    """Reads node[key]. A null stands for `unused`, if that is given."""
    require(key in node, f"deploy.yaml lacks {key} beside {list(node)}")
    if node[key] is None and unused is not None:
        return np.full(shape, unused, float)
    values = np.array(node[key], float)
    require(values.shape == shape, f"{key} has shape {values.shape}, not {shape}: {node[key]}")
    return values


class Controller:
    """The Velocity state. Call `tick` at 1 kHz. Joint arrays in and out are in motor order."""

    def __init__(self, folder: Path) -> None:
        found = [p for p in [*sorted(folder.iterdir()), folder] if (p / "exported").is_dir()]
        require(found, f"neither {folder} nor a subfolder has exported/")
        config = yaml.safe_load((found[-1] / "params/deploy.yaml").read_text())
        self.motors: list[int] = config["joint_ids_map"]
        joints, gains = len(self.motors), len(config["stiffness"])
        require(len(set(self.motors)) == joints, "joint_ids_map repeats a motor")
        require(all(0 <= m < gains for m in self.motors), "joint_ids_map has a motor without gains")
        self.kp, self.kd = (numbers(config, key, (gains,)) for key in ("stiffness", "damping"))
        self.default = numbers(config, "default_joint_pos", (joints,))
        self.step_dt = float(config["step_dt"])
        require(self.step_dt >= TICK, "step_dt is under 1 ms")
        ranges = config["commands"]["base_velocity"]["ranges"]
        axes = ("lin_vel_x", "lin_vel_y", "ang_vel_z")
        self.ranges = np.array([numbers(ranges, axis, (2,)) for axis in axes])

        kinds = list(config["actions"])
        known = (["JointPositionAction"], ["JointVelocityAction"])
        require(kinds in known, f"expected one joint action, not {kinds}")
        action = config["actions"][kinds[0]]
        width = joints if action["joint_ids"] is None else len(action["joint_ids"])
        require(width >= joints, f"{width} actions cannot drive {joints} joints")
        self.scale = numbers(action, "scale", (width,), 1.0)
        self.offset = numbers(action, "offset", (width,), 0.0)
        self.clip = numbers(action, "clip", (width, 2), (-np.inf, np.inf))

        groups = config["observations"]
        first = next(iter(groups.values()), None)
        require(isinstance(first, dict), "observations must start with a term or a group")
        self.groups = {"obs": groups} if "params" in (first or {}) else groups
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.network = onnxruntime.InferenceSession(found[-1] / "exported/policy.onnx", options)
        self.inputs, self.output = self.network.get_inputs(), self.network.get_outputs()[0]
        for port in self.inputs:
            require(port.name in self.groups, f"input {port.name} is no observation group")
        for port in [*self.inputs, self.output]:
            fixed = all(isinstance(size, int) for size in port.shape) and port.shape[:1] == [1]
            require(fixed, f"{port.name} has shape {port.shape}: the batch must be a fixed 1")
            require(port.type == "tensor(float)", f"{port.name} is not float32")
        require(self.output.shape == [1, width], f"output {self.output.shape} is not [1, {width}]")

        self.history: dict[tuple[str, str], deque[Array]] = {}
        self.action, self.sticks, self.targets = np.zeros(width), np.zeros(3), np.zeros(0)
        self.ticks, self.steps, self.phase, self.passive = 0, 0, 0.0, False

    def command(self, sticks: ArrayLike) -> Array:
        lx, ly, rx = np.asarray(sticks)
        return np.array([ly, -lx, -rx], float).clip(self.ranges[:, 0], self.ranges[:, 1])

    def term(self, name: str, params: Any, sensed: dict[str, Array]) -> Array:
        if name == "gait_phase":  # One clock, which ticks at every evaluation.
            self.phase = (self.phase + self.step_dt / float(params["period"])) % 1.0
            return np.array([math.sin(math.tau * self.phase), math.cos(math.tau * self.phase)])
        require(name in sensed, f"unknown observation term {name}")
        ids = ((params or {}).get("asset_cfg") or {}).get("joint_ids")
        if name.startswith("joint_") and isinstance(ids, list):
            require(all(0 <= i < len(self.motors) for i in ids), f"{name}: bad joint_ids {ids}")
            return sensed[name][ids]
        return sensed[name]

    def observe(self, group: str, sensed: dict[str, Array]) -> Array:
        terms, scale_first = [], False
        for name, term in self.groups[group].items():
            if name == "scale_first":
                scale_first = term  # Holds for later terms only.
            elif name != "use_gym_history":
                require(isinstance(term, dict) and "params" in term, f"{name} has no params")
                x = self.term(name, term["params"], sensed)
                scale = numbers(term, "scale", x.shape, 1.0)
                low, high = numbers(term, "clip", (2,), (-np.inf, np.inf))
                x = np.clip(x * scale, low, high) if scale_first else np.clip(x, low, high) * scale
                length = term.get("history_length", 1)
                require(length >= 1, f"{name}: history_length is under 1")
                terms.append(self.history.setdefault((group, name), deque([x] * length, length)))
                terms[-1].append(x)
        if self.groups[group].get("use_gym_history"):
            require(len({len(t) for t in terms}) == 1, "use_gym_history needs equal histories")
            return np.concatenate([x for frame in zip(*terms, strict=True) for x in frame])
        return np.concatenate([x for frames in terms for x in frames])

    def tick(self, quat: Array, gyro: Array, q: Array, dq: Array, sticks: ArrayLike) -> Array:
        """Returns targets for gains `kp` and `kd`. `quat` is wxyz; `sticks` is (lx, ly, rx)."""
        raw = np.clip(np.asarray(sticks, float), -1.0, 1.0)
        self.sticks += 0.03 * (np.where(abs(raw) < 0.01, 0.0, raw) - self.sticks)
        w, x, y, z = quat
        gravity = np.array([2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1])
        if self.passive or -gravity[2] < math.cos(1.0):  # A tilt over 1 rad ends the policy.
            self.passive, self.kp[:], self.kd[:] = True, 0.0, 3.0
            return q.copy()
        if self.ticks >= round(self.steps * self.step_dt / TICK):
            sensed = {
                "base_ang_vel": gyro,
                "projected_gravity": gravity,
                "joint_pos": q[self.motors],
                "joint_pos_rel": q[self.motors] - self.default,
                "joint_vel_rel": dq[self.motors],
                "last_action": self.action,
                "velocity_commands": self.command(self.sticks),
            }
            if self.steps == 0:  # The reset fills the histories, and so ticks the clock.
                self.targets = q.copy()
                for group in self.groups:
                    self.observe(group, sensed)
            seen = {group: self.observe(group, sensed) for group in self.groups}
            feed = {}
            for port in self.inputs:
                size, given = math.prod(port.shape), seen[port.name].size
                require(size == given, f"input {port.name} takes {size} values, not {given}")
                feed[port.name] = seen[port.name].astype(np.float32).reshape(port.shape)
            self.action = self.network.run([self.output.name], feed)[0][0].astype(float)
            targets = np.clip(self.offset + self.scale * self.action, *self.clip.T)
            self.targets[self.motors] = targets[: len(self.motors)]
            self.steps += 1
        self.ticks += 1
        return self.targets.copy()


def torque_limits(model: Any, joint: int) -> tuple[float, float]:
    """The tightest of the joint's limit, its actuator's and a plain motor's control range."""
    (a,) = np.flatnonzero(model.actuator_trnid[:, 0] == joint)
    gear, ranges = model.actuator_gear[a, 0], [[-np.inf, np.inf]]
    if model.jnt_actfrclimited[joint]:
        ranges.append(model.jnt_actfrcrange[joint])
    if model.actuator_forcelimited[a]:
        ranges.append(sorted(gear * model.actuator_forcerange[a]))
    if model.actuator_ctrllimited[a] and model.actuator_biastype[a] == mujoco.mjtBias.mjBIAS_NONE:
        ranges.append(sorted(gear * model.actuator_gainprm[a, 0] * model.actuator_ctrlrange[a]))
    return max(r[0] for r in ranges), min(r[1] for r in ranges)


def walk(folder: Path, scene: Path) -> dict[str, float]:
    """Stands, follows MOVES and releases the sticks. Errors are in m/s and rad/s."""
    controller, model = Controller(folder), mujoco.MjModel.from_xml_path(str(scene))
    model.opt.timestep = TICK
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)  # Torques come from here.
    ids = {model.joint(j).name: j for j in range(model.njnt)}
    names = GO2 if "FR_hip_joint" in ids else G1
    motors = [m for m, name in enumerate(names) if f"{name}_joint" in ids]
    require(set(controller.motors) <= set(motors), f"joint_ids_map has motors that {scene} lacks")
    require(max(motors) < len(controller.kp), f"{scene} has motors without gains")
    joints = [ids[f"{names[m]}_joint"] for m in motors]
    positions, dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
    low, high = np.array([torque_limits(model, j) for j in joints]).T
    data, q, dq = mujoco.MjData(model), np.zeros(len(controller.kp)), np.zeros(len(controller.kp))
    mujoco.mj_resetDataKeyframe(model, data, 0)
    heights = []

    def follow(sticks: ArrayLike, windows: int) -> Array:
        """Returns each window's mean velocity (forward, left, yaw) less the command."""
        velocities = []
        for _ in range(windows * WINDOW):
            q[motors], dq[motors] = data.qpos[positions], data.qvel[dofs]
            # The IMU is aligned with the base, whose free joint comes first.
            targets = controller.tick(data.qpos[3:7], data.qvel[3:6], q, dq, sticks)
            tau = controller.kp * (targets - q) - controller.kd * dq
            require(np.isfinite(tau).all(), "a motor's torque is not finite")
            data.qfrc_applied[dofs] = np.clip(tau[motors], low, high)
            mujoco.mj_step(model, data)
            axes = data.xmat[model.jnt_bodyid[0]].reshape(3, 3)
            v = complex(*data.qvel[:2]) * np.exp(-1j * math.atan2(axes[1, 0], axes[0, 0]))
            velocities.append((v.real, v.imag, axes[2] @ data.qvel[3:6]))
            heights.append(data.qpos[2])
        means: Array = np.reshape(velocities, (windows, WINDOW, 3)).mean(axis=1)
        return means - controller.command(sticks)

    follow(RELEASED, 2)
    errors = np.concatenate([follow(sticks, 8)[2:] for sticks in MOVES])
    rest = follow(RELEASED, 7)[3:]
    return {
        # A robot can also collapse without tilting.
        "falls": float(controller.passive or min(heights) < 0.4 * heights[0]),
        "linear_error": float(np.hypot(errors[:, 0], errors[:, 1]).mean()),
        "yaw_error": float(abs(errors[:, 2]).mean()),
        "creep": float(np.hypot(rest[:, 0], rest[:, 1]).mean()),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="holds params/ and exported/")
    parser.add_argument("scene", type=Path, metavar="SCENE", help="MJCF with a standing keyframe")
    args = parser.parse_args()
    try:
        result = walk(args.folder, args.scene)
    except KeyError as error:
        parser.error(f"deploy.yaml lacks {error}")
    except (OSError, ValueError, yaml.YAMLError) as error:
        parser.error(str(error))
    print(json.dumps(result))
    return int(result["falls"] > 0 or result["linear_error"] > 0.2)


if __name__ == "__main__":
    raise SystemExit(main())
