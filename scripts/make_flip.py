"""Writes the clip of g1_flip: the G1 crouches, jumps, turns over backwards, lands and stands.

In the air, the centre of mass falls freely and the angular momentum is constant.
"""

from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

TASKS = Path(__file__).resolve().parents[1] / "plugins/tasks"
FRAME_SECONDS = 0.02
GRAVITY = 9.81
CROUCHED, TAKE_OFF, LANDING, ABSORBED, RISEN, END = 0.7, 0.94, 1.6, 1.84, 2.6, 4.0
PITCH_JOINTS = ("hip_pitch", "knee", "ankle_pitch", "shoulder_pitch", "elbow")
TUCK = (-2.0, 2.2, -0.2, -0.7, 0.6)

Vector = NDArray[np.float64]
Knot = tuple[float, Vector, Vector]  # a time, values and their rates


def hermite(knots: list[Knot], time: float) -> Vector:
    index = min(sum(knot[0] <= time for knot in knots), len(knots) - 1)
    (start, first, first_rate), (end, last, last_rate) = knots[index - 1 : index + 1]
    share = (time - start) / (end - start)
    slopes = (end - start) * share * (1 - share) * ((1 - share) * first_rate - share * last_rate)
    return first + share * share * (3 - 2 * share) * (last - first) + slopes


class Robot:
    """The G1 in its sagittal plane. A pose is the pelvis's pitch, then PITCH_JOINTS."""

    def __init__(self) -> None:
        self.model = mujoco.MjModel.from_xml_path(str(TASKS / "robots/g1.xml"))
        self.data = mujoco.MjData(self.model)

    def qpos(self, pose: Vector, centre: Vector) -> Vector:
        """With the centre of mass at `centre`, an x and a z."""
        data = self.data
        data.qpos = self.model.key_qpos[0]
        data.qpos[3:7] = np.cos(pose[0] / 2), 0, np.sin(pose[0] / 2), 0
        for name, angle in zip(PITCH_JOINTS, pose[1:], strict=True):
            data.joint(f"left_{name}_joint").qpos = data.joint(f"right_{name}_joint").qpos = angle
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_comPos(self.model, data)
        shift = centre - data.subtree_com[1, ::2]
        data.qpos[:3:2] += shift
        self.sole = data.site("left_sole").xpos[::2] + shift
        return np.asarray(data.qpos.copy())

    def on_floor(self, state: Vector) -> Vector:
        """The pose with flat soles at the origin, for a centre of mass, a pitch and the arms."""
        centre, pitch, arms = state[:2], state[2], state[3:]

        def pose(legs: Vector) -> Vector:
            return np.array([pitch, *legs, -pitch - legs.sum(), *arms])

        def sole(legs: Vector) -> Vector:
            self.qpos(pose(legs), centre)
            return np.asarray(self.sole)

        legs = np.array([-0.6 - pitch, 1.2])
        for _ in range(20):
            jacobian = np.array([sole(legs + step) - sole(legs) for step in 1e-6 * np.eye(2)]).T
            legs -= np.linalg.solve(jacobian / 1e-6, sole(legs)).clip(-0.3, 0.3)
        return pose(legs)

    def momentum(self, pose: Vector, rates: Vector) -> float:
        """About the centre of mass and the y axis."""
        after = self.qpos(pose + 1e-6 * rates, np.zeros(2))
        before = self.qpos(pose, np.zeros(2))
        mujoco.mj_differentiatePos(self.model, self.data.qvel, 1e-6, before, after)
        mujoco.mj_forward(self.model, self.data)
        mujoco.mj_subtreeVel(self.model, self.data)
        return float(self.data.subtree_angmom[1, 1])


def flight(robot: Robot, first: Vector, last: Vector) -> Vector:
    """The poses from take-off to landing, with the momentum that makes one turn."""
    steps = round((LANDING - TAKE_OFF) / FRAME_SECONDS)
    still, tuck = np.zeros(5), np.array(TUCK)
    times = (TAKE_OFF, TAKE_OFF + 0.2, LANDING - 0.2, LANDING)
    knots = [(t, v, still) for t, v in zip(times, (first[1:], tuck, tuck, last[1:]), strict=True)]
    poses = np.array([[0, *hermite(knots, t)] for t in np.linspace(TAKE_OFF, LANDING, steps + 1)])
    middles, rates = (poses[1:] + poses[:-1]) / 2, np.diff(poses, axis=0) / FRAME_SECONDS
    inertia = np.array([robot.momentum(pose, np.eye(6)[0]) for pose in middles])
    of_joints = np.array([robot.momentum(*pair) for pair in zip(middles, rates, strict=True)])
    # momentum = inertia * pitch rate + that of the joints
    turn = last[0] - first[0] - 2 * np.pi
    momentum = (turn / FRAME_SECONDS + np.sum(of_joints / inertia)) / np.sum(1 / inertia)
    poses[1:, 0] = np.cumsum((momentum - of_joints) / inertia) * FRAME_SECONDS
    poses[:, 0] += first[0]
    return poses


def main() -> None:
    robot = Robot()
    # The centre of mass's x and z from the soles, the pelvis's pitch, the shoulders and the elbows.
    standing = np.array([0, 0.685, 0, 0.2, 0.6])
    crouched = np.array([0, 0.46, 0.75, 0.7, 1.0])
    leaving = np.array([-0.06, 0.72, -0.45, -1.8, 0.9])
    touching = np.array([0.06, 0.58, 0.95, -0.9, 0.6])
    absorbed = np.array([0.01, 0.42, 0.6, -0.9, 0.6])
    seconds, still = LANDING - TAKE_OFF, np.zeros(5)
    rising = (touching[1] - leaving[1]) / seconds + GRAVITY * seconds / 2
    velocity = np.array([-0.35, rising])
    jump = [(0.0, standing, still), (0.1, standing, still), (CROUCHED, crouched, still)]
    jump.append((TAKE_OFF, leaving, np.array([*velocity, -7, -6, 0])))
    land = [(LANDING, touching, np.array([-0.35, -2, -3, 0, 0])), (ABSORBED, absorbed, still)]
    land += [(RISEN, standing, still), (END, standing, still)]
    poses = flight(robot, robot.on_floor(leaving), robot.on_floor(touching))
    landing_place = np.array([leaving[0] + velocity[0] * seconds - touching[0], 0])

    frames = []
    for frame in range(round(END / FRAME_SECONDS) + 1):
        time = frame * FRAME_SECONDS
        in_air = frame - round(TAKE_OFF / FRAME_SECONDS)
        if 0 <= in_air < len(poses):
            fall = np.array([0, GRAVITY * (time - TAKE_OFF) ** 2 / 2])
            qpos = robot.qpos(poses[in_air], leaving[:2] + velocity * (time - TAKE_OFF) - fall)
        else:
            state = hermite(jump if in_air < 0 else land, time)
            qpos = robot.qpos(robot.on_floor(state), state[:2] + (in_air > 0) * landing_place)
        joints = qpos[7:].clip(*robot.model.jnt_range[1:].T)
        frames.append([time, *qpos[[0, 1, 2, 4, 5, 6, 3]], *joints])

    names = [robot.model.joint(joint).name for joint in range(1, robot.model.njnt)]
    header = ",".join(["time", "x", "y", "z", "qx", "qy", "qz", "qw", *names])
    path = TASKS / "motions/g1_backflip.csv"
    np.savetxt(path, np.round(frames, 4) + 0.0, "%g", ",", header=header, comments="")


if __name__ == "__main__":
    main()
