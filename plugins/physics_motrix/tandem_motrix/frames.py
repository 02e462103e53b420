"""The poses and velocities of bodies, geoms and sites, from those of their links."""

from typing import Any

import numpy as np

from .abi import Doubles, Layout, Object
from .model import Model, body_of

IDENTITY = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]


def attachment(built: Any, kind: int, index: int) -> tuple[int, Any]:
    """The body that it is fixed to, and its position and xyzw quaternion there."""
    if kind == Object.GEOM:
        geom = built.geoms[index]
        return body_of(geom.link), geom.local_pose
    if kind == Object.SITE:
        site = built.sites[index]
        return body_of(site.parent_link), [*site.local_pos, *site.local_quat]
    return index, IDENTITY


class Frames:
    def __init__(self, model: Model, layout: Layout) -> None:
        attached = [attachment(model.built, *frame) for frame in layout.frames]
        self.links = [max(body - 1, 0) for body, _ in attached]
        self.in_world = np.array([body == 0 for body, _ in attached], bool)
        poses = np.reshape([pose for _, pose in attached], (-1, 7))
        self.offset, self.local_axis, self.local_w = np.split(poses, [3, 6], axis=1)

    def __call__(self, built: Any, data: Any) -> Doubles:
        # A step leaves the poses of its start.
        built.forward_kinematic(data)
        position, quaternion, linear, angular = built.get_link_states(data, self.links)
        position[:, self.in_world] = linear[:, self.in_world] = angular[:, self.in_world] = 0
        quaternion[:, self.in_world] = IDENTITY[3:]

        axis, w = quaternion[..., :3], quaternion[..., 3:]
        twice = 2 * np.cross(axis, self.offset)
        arm = self.offset + w * twice + np.cross(axis, twice)
        columns = [
            position + arm,
            w * self.local_w - (axis * self.local_axis).sum(2, keepdims=True),
            w * self.local_axis + self.local_w * axis + np.cross(axis, self.local_axis),
            linear + np.cross(angular, arm),
            angular,
        ]
        return np.concatenate(columns, axis=2).reshape(len(position), -1)
