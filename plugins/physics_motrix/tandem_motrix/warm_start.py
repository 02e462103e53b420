"""Clearing the solver's warm start, which a reset keeps.

New data would have none, but the engine never frees a part of any data that it made.
"""

from typing import Any

import numpy as np

from .abi import Joint
from .model import Model

# Beyond a limit by this much, and returning at this speed, a joint meets no force from it.
DEPTH, SPEED = 0.01, 50
ALTITUDE = 100
ROUNDS = 2


class WarmStart:
    """Steps from fixed states in which each constraint's impulse is zero or at its bound."""

    def __init__(self, model: Model, built: Any) -> None:
        self.built = built
        self.states = []
        # At the lower limits and at the upper, with no contacts; then at rest in the air.
        for direction in (1, -1, 0):
            qpos, qvel = np.array(model.home_qpos), np.zeros(model.nv, np.float32)
            for joint in model.joint_entries:
                if joint.type == Joint.FREE:
                    qpos[joint.qpos + 2] += ALTITUDE
                elif joint.type != Joint.BALL and direction != 0:
                    qvel[joint.qvel] = direction * SPEED
                    if np.isfinite(limit := joint.limits[direction < 0]):
                        qpos[joint.qpos] = limit - direction * DEPTH
            dof_pos = np.empty(model.nq, np.float32)
            dof_pos[model.engine_column] = qpos
            self.states.append((dof_pos, qvel, direction != 0))

    def clear(self, data: Any) -> None:
        options = self.built.options
        disabled = options.disable_contacts
        try:
            for dof_pos, dof_vel, without_contacts in ROUNDS * self.states:
                options.disable_contacts = disabled or without_contacts
                data.reset(self.built, dof_pos, dof_vel)
                self.built.step(data)
        finally:
            options.disable_contacts = disabled
