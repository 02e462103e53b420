"""Forward kinematics for one configuration, in NumPy.

The engine's own would start its thread pool before the first batch has chosen the pool's size.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import mjcf
from .abi import Doubles, Joint
from .frames import attachment
from .model import Model, decimal

IDENTITY = (1.0, 0.0, 0.0, 0.0)


def decimals(values: Any) -> Doubles:
    return np.array([*map(decimal, values)])


def normalised(vector: Any) -> Doubles:
    return np.asarray(vector / np.linalg.norm(vector))


class Pose(NamedTuple):
    position: Doubles
    quaternion: Doubles  # wxyz

    @staticmethod
    def of(position: Any = (0, 0, 0), quaternion: Any = IDENTITY) -> "Pose":
        return Pose(np.array(position, float), normalised(np.array(quaternion, float)))

    @staticmethod
    def from_engine(pose: Any) -> "Pose":
        """A float32 position and xyzw quaternion."""
        values = decimals(pose)
        return Pose.of(values[:3], np.roll(values[3:], 1))

    def rotation(self) -> Doubles:
        """R = I + 2 w [v]x + 2 [v]x^2."""
        skew = np.cross(np.eye(3), self.quaternion[1:])
        return np.asarray(np.eye(3) + 2 * self.quaternion[0] * skew + 2 * skew @ skew)

    def compose(self, local: "Pose") -> "Pose":
        (w, *v), (local_w, *u) = self.quaternion, local.quaternion
        vector = w * np.array(u) + local_w * np.array(v) + np.cross(v, u)
        position = self.position + self.rotation() @ local.position
        return Pose(position, np.array([w * local_w - np.dot(v, u), *vector]))


def joint_transform(kind: Joint, joint: Any, qpos: Sequence[float]) -> Pose:
    """In the body's frame. `qpos` starts at the joint's first column."""
    axis, displacement = normalised(decimals(joint.axis)), qpos[0] - decimal(joint.ref_)
    if kind == Joint.SLIDE:
        return Pose.of(axis * displacement)
    half = displacement / 2
    quaternion = qpos[:4] if kind == Joint.BALL else [np.cos(half), *np.sin(half) * axis]
    anchor = decimals(joint.pos)
    return Pose.of(anchor, quaternion).compose(Pose.of(-anchor))


class Kinematics:
    def __init__(self, model: Model, qpos: Sequence[float]) -> None:
        self.model, self.qpos = model, qpos
        self.joints = {joint.name: joint for joint in mjcf.joints_of(model.world)}
        self.bodies = {0: Pose.of()}

    def frame(self, kind: int, index: int) -> Pose:
        body, local = attachment(self.model.built, kind, index)
        return self.body(body).compose(Pose.from_engine(local))

    def body(self, body: int) -> Pose:
        if body not in self.bodies:
            local = Pose.from_engine(self.model.built.links[body - 1].local_pose)
            pose = self.body(self.model.body_parent[body]).compose(local)
            for entry in self.model.joint_entries:
                if entry.body != body:
                    continue
                qpos = self.qpos[entry.qpos :]
                if entry.type == Joint.FREE:
                    pose = Pose.of(qpos[:3], qpos[3:7])
                else:
                    pose = pose.compose(joint_transform(entry.type, self.joints[entry.name], qpos))
            self.bodies[body] = pose
        return self.bodies[body]
