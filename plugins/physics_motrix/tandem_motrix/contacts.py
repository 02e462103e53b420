"""The contacts that a batch asks for, from sensors that are added to its model."""

from typing import Any

import numpy as np

from .abi import CONTACT_WIDTH, Doubles, Layout
from .engine import motrixsim
from .mjcf import MADE_UP
from .model import Model


def may_touch(one: Any, other: Any) -> bool:
    return one.index != other.index and bool(
        one.collision_group & other.collision_affinity
        or other.collision_group & one.collision_affinity
    )


def sensor(name: str, geoms: tuple[Any, Any], reduce: Any, *fields: str) -> Any:
    msd = motrixsim.msd
    report = msd.ContactSensorReport()
    for field in ("found", "force", "torque", "dist", "pos", "normal", "tangent"):
        setattr(report, field, field in fields)
    made = msd.ContactSensor()
    made.name, made.report, made.reduce, made.max_num = name, report, reduce, 1
    made.match_ = msd.ContactMatch.geom_pair(geoms[0].name, geoms[1].name)
    return made


class Contacts:
    """The net force comes in a contact's frame, and is on whichever geom the engine ranks second.

    A second sensor's normal, which points from the geom that it names first, tells which that is.
    """

    def __init__(self, model: Model, world: Any, layout: Layout) -> None:
        geoms = model.built.geoms
        pairs = [
            (slot, (geoms[geom], partner))
            for slot, (geom, other) in enumerate(layout.contacts)
            for partner in (geoms if other < 0 else [geoms[other]])
            if may_touch(geoms[geom], partner)
        ]
        # [slots, pairs]: which pairs each slot sums.
        self.sums = np.equal.outer(range(len(layout.contacts)), [slot for slot, _ in pairs]) * 1.0
        reduce = motrixsim.msd.ContactSensorReduce
        added = []
        for number, (_, pair) in enumerate(pairs):
            net = ("found", "force", "normal", "tangent")
            added.append(sensor(f"{MADE_UP}net{number}", pair, reduce.NetForce, *net))
            added.append(sensor(f"{MADE_UP}side{number}", pair, reduce.None_, "found", "normal"))
        self.names = [one.name for one in added]
        world.sensors.contact = added

    def __call__(self, built: Any, data: Any) -> Doubles:
        envs = data.shape[0]
        if not self.names:
            return np.zeros((envs, len(self.sums) * CONTACT_WIDTH))
        values = built.get_sensor_values(self.names, data).reshape(envs, len(self.names) // 2, -1)
        count, local, normal, tangent, _, outward = np.split(values, [1, 4, 7, 10, 11], axis=2)
        axes = np.stack([normal, tangent, np.cross(normal, tangent)], axis=2)
        force = (local[..., None] * axes).sum(2) * -np.sign(
            (normal * outward).sum(2, keepdims=True)
        )
        summed: Doubles = self.sums @ np.concatenate([count, force], axis=2)
        return summed.reshape(envs, -1)
