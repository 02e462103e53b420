"""Making servos, and the actuators' forces, which the engine does not report."""

from typing import Any

import numpy as np

from .abi import Arrays, Doubles, Field, Indices, Layout
from .engine import motrixsim
from .model import Model, servo_limits


def as_range(limits: list[float]) -> Any:
    return motrixsim.msd.Range(*limits) if np.isfinite(limits).any() else None


def make_servo(actuator: Any, drive: Any, kp: float, kd: float, takes_torque: bool) -> None:
    """Afterwards the control and the force are in the joint's units, whatever the gear."""
    msd = motrixsim.msd
    actuator.ctrlrange, actuator.forcerange = map(as_range, servo_limits(drive))
    if takes_torque:
        law = msd.GeneralParam()
        law.bias = msd.BiasType.Affine
        law.gainprm, law.biasprm = [1.0] + [0.0] * 9, [0.0, 0.0, -kd] + [0.0] * 7
        actuator.actuator_type, actuator.ctrlrange = msd.ActuatorType.general(law), None
    else:
        gains = msd.PositionParam()
        gains.kp, gains.damping_value, gains.damping_type = kp, kd, msd.DampingType.Kv
        actuator.actuator_type = msd.ActuatorType.position(gains)
    actuator.gear = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]


class Forces:
    """The engine's own law: stiffness at a substep's start, and damping at its end."""

    def __init__(self, model: Model, built: Any, layout: Layout) -> None:
        drives = built.low.actuators
        joints = np.array(model.actuator_joint, np.intp)
        self.qpos = np.array([*model.joint_qpos, 0])[joints]
        self.qvel = np.array([*model.joint_qvel, 0])[joints]
        self.gear = np.array([drive.gear[0] for drive in drives])
        self.law = np.array(
            [
                [getattr(drive, name) for drive in drives]
                for name in ("gain", "stiffness", "damping")
            ]
        )
        self.bias = np.where(joints < 0, np.nan, [drive.bias for drive in drives])
        self.ctrl_range = np.reshape([drive.control_range for drive in drives], (-1, 2)).T
        self.force_range = np.reshape([drive.force_range for drive in drives], (-1, 2)).T
        # Rows of `law`, its column, and the column of `parameters` that replaces them.
        self.varying = [
            (row, actuator, column)
            for column, (field, actuator, _) in enumerate(layout.parameters)
            for row in {Field.KP: (0, 1), Field.KD: (2,)}.get(Field(field), ())
        ]

    def __call__(self, arrays: Arrays, ctrl: Doubles, rows: Indices, timestep: float) -> Doubles:
        """Of the substep of this length that led to the state in the arrays."""
        law = np.repeat(self.law[:, None], len(rows), axis=1) if self.varying else self.law
        for row, actuator, column in self.varying:
            law[row, :, actuator] = arrays.parameters[rows, column]
        gain, stiffness, damping = law
        velocity = arrays.qvel.take(rows, 0).take(self.qvel, 1)
        position = arrays.qpos.take(rows, 0).take(self.qpos, 1) - timestep * velocity
        force = gain * ctrl.take(rows, 0).clip(*self.ctrl_range) + self.bias
        force -= self.gear * (stiffness * position + damping * velocity)
        return np.asarray(force.clip(*self.force_range))
