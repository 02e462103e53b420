"""The servos' delays and torque-speed curves, as the controls of each substep."""

from typing import Any

import numpy as np

from .abi import MOTOR_WIDTH, Arrays, Doubles, Field, Indices, Layout
from .model import Model


class Motors:
    """The engine's limits are constant, so each control is clipped to give a torque in range."""

    def __init__(self, model: Model, layout: Layout) -> None:
        self.layout = layout
        self.actuators = [servo[0] for servo in layout.servos]
        joints = [model.actuator_joint[actuator] for actuator in self.actuators]
        self.qpos = model.engine_column[[model.joint_qpos[joint] for joint in joints]]
        self.qvel = [model.joint_qvel[joint] for joint in joints]
        self.curves = np.array(layout.motors).transpose(1, 2, 0)  # [curve, coefficient, servo]

    def _gains(self, parameters: Doubles) -> Doubles:
        nominal = np.array([servo[1:3] for servo in self.layout.servos]).T
        gains = np.repeat(nominal[:, None], len(parameters), axis=1)
        for column, (field, actuator, _) in enumerate(self.layout.parameters):
            if field in (Field.KP, Field.KD):
                gains[field - Field.KP, :, self.actuators.index(actuator)] = parameters[:, column]
        return gains

    def controls(self, arrays: Arrays, rows: Indices, data: Any, substep: int) -> Doubles:
        ctrl = arrays.ctrl[rows]
        own = arrays.motors[rows].reshape(len(rows), -1, MOTOR_WIDTH)[:, self.actuators]
        strength, delay, previous, _ = own.transpose(2, 0, 1)
        wanted = np.where(substep < delay, previous, ctrl[:, self.actuators])
        position, velocity = data.dof_pos[:, self.qpos], data.dof_vel[:, self.qvel]
        driving, braking = (
            strength * (stall - slope * np.abs(velocity)).clip(least, most)
            for stall, slope, least, most in self.curves
        )
        low, high = np.where(velocity > 0, [-braking, driving], [-driving, braking])
        kp, kd = self._gains(arrays.parameters[rows])
        gain = np.where(kp > 0, kp, 1)
        torque = gain * wanted - kp * position - kd * velocity
        ctrl[:, self.actuators] = wanted + (torque.clip(low, high) - torque) / gain
        return ctrl
