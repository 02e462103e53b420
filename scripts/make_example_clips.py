"""Writes the clips of examples/: the G1 climbs onto a platform, and carries a box."""

from pathlib import Path

import mujoco
import numpy as np
from make_clip import FRAMES_PER_SECOND, TASKS, Vector, places, rise, solve_legs

MOTIONS = Path(__file__).resolve().parents[1] / "examples/motions"
STEP = np.array([0.33, 0, 0.25])  # from the floor onto the platform
BOX = np.array([0.33, 0, 0.86])
BOX_HALF_WIDTH = 0.12
ARM_JOINTS = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")


class Clip:
    def __init__(self) -> None:
        self.model = mujoco.MjModel.from_xml_path(str(TASKS / "robots/g1.xml"))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)
        mujoco.mj_forward(self.model, self.data)
        self.standing = places(self.data)
        self.standing[:2, 2] = 0
        self.standing[2, 0] = self.standing[0, 0]
        self.frames: list[Vector] = []

    def add_frame(self, goals: Vector) -> None:
        solve_legs(self.model, self.data, goals, 0)
        self.frames.append(
            np.r_[self.data.qpos[:7], self.data.qpos[7:].clip(*self.model.jnt_range[1:].T)]
        )

    def save(self, name: str, more: dict[str, Vector]) -> None:
        qpos = np.array(self.frames)
        numbers = {"joint_pos": qpos[:, 7:], "body_pos_w": qpos[:, None, :3]}
        numbers |= {"body_quat_w": qpos[:, None, 3:7], **more}
        joints = [self.model.joint(joint).name for joint in range(1, self.model.njnt)]
        arrays = {key: values.round(4).astype(np.float32) for key, values in numbers.items()}
        np.savez_compressed(
            MOTIONS / name,
            allow_pickle=False,
            fps=FRAMES_PER_SECOND,
            joint_names=joints,
            body_names=["pelvis"],
            **arrays,
        )


def climb() -> None:
    clip = Clip()
    for time in np.arange(0, 6, 1 / FRAMES_PER_SECOND):
        goals = clip.standing.copy()
        for foot, start in enumerate((0.8, 3.0)):
            goals[foot, 0] += STEP[0] * rise(time, start + 0.45, start + 1)
            goals[foot, 2] += (STEP[2] + 0.07) * rise(time, start, start + 0.55)
            goals[foot, 2] -= 0.07 * rise(time, start + 0.8, start + 1.1)
        side = 2 * rise(time, 1.9, 3) - rise(time, 0.1, 0.9) - rise(time, 4.1, 5)
        goals[2, 0] += STEP[0] * (0.8 * rise(time, 1.9, 3) + 0.2 * rise(time, 3, 3.8))
        goals[2, 1] = 0.8 * side * clip.standing[0, 1]
        goals[2, 2] += (STEP[2] + 0.07) * rise(time, 3, 4.2) - 0.07 * rise(time, 1, 2.8)
        clip.add_frame(goals)
    clip.save("g1_climb.npz", {})


def move_hand(clip: Clip, side: str, goal: Vector) -> None:
    """By damped least squares, which keeps the arm near its last pose."""
    model, data = clip.model, clip.data
    dofs = np.array([model.joint(f"{side}_{joint}_joint").dofadr[0] for joint in ARM_JOINTS])
    hand, jacobian = model.geom(f"{side}_hand").id, np.zeros((3, model.nv))
    for _ in range(20):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacGeom(model, data, jacobian, None, hand)
        rows = jacobian[:, dofs]
        error = goal - data.geom_xpos[hand]
        data.qpos[dofs + 1] += rows.T @ np.linalg.solve(rows @ rows.T + 1e-3 * np.eye(3), error)


def carry_box() -> None:
    clip = Clip()
    resting = clip.data.geom("left_hand").xpos.copy()
    positions, quaternions = [], []
    for time in np.arange(0, 6, 1 / FRAMES_PER_SECOND):
        yaw = 0.6 * rise(time, 3.4, 4.8)
        turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        lift = np.array([-0.05, 0, 0.2]) * rise(time, 2, 3.2)
        apart = BOX_HALF_WIDTH + 0.04 + 0.08 * (1 - rise(time, 1.1, 1.7))
        hand = resting + (BOX + np.array([-0.03, apart, 0]) - resting) * rise(time, 0.1, 1.1) + lift
        clip.data.joint("waist_yaw_joint").qpos = yaw
        for side, sign in (("left", 1), ("right", -1)):
            move_hand(clip, side, turn @ (hand * [1, sign, 1]))
        clip.add_frame(clip.standing)
        positions.append(turn @ (BOX + lift))
        quaternions.append([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
    box = {"object_pos_w": np.array(positions), "object_quat_w": np.array(quaternions)}
    clip.save("g1_carry_box.npz", box)


if __name__ == "__main__":
    MOTIONS.mkdir(exist_ok=True)
    climb()
    carry_box()
