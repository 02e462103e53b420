"""Per-environment parameters, as overrides in the engine's data."""

from typing import Any

import numpy as np

from .abi import BadInputError, Doubles, Field, Layout, UnsupportedError
from .model import Model


def setter(model: Model, built: Any, field: Field, index: int) -> Any:
    """The engine's method that takes the data and this field's values."""
    match field:
        case Field.MASS:
            return built.links[index - 1].set_mass_override
        case Field.COM:
            return built.links[index - 1].set_center_of_mass_override
        case Field.FRICTION:
            return built.geoms[index].set_friction_override
        case Field.ARMATURE:
            return built.get_joint(model.joint_entries[index].name).set_armature_override
        case Field.FRICTION_LOSS:
            return built.get_joint(model.joint_entries[index].name).set_frictionloss_override
        case Field.KP:
            return built.actuators[index].set_kp_override
        case Field.KD:
            return built.actuators[index].set_damping_override
        case Field.GRAVITY:
            return built.set_gravity_override


class Override:
    """One field of one object. The engine takes all its components at once."""

    def __init__(self, model: Model, built: Any, field: Field, index: int, nominal: list[float]):
        self.write = setter(model, built, field, index)
        self.nominal = np.array(nominal, np.float32)
        self.components: list[int] = []
        self.columns: list[int] = []

    def apply(self, data: Any, parameters: Doubles) -> None:
        values = np.tile(self.nominal, (len(parameters), 1))
        values[:, self.components] = parameters[:, self.columns]
        self.write(data, values if len(self.nominal) > 1 else values[:, 0])


class Damping:
    """The engine has no override for a joint's damping, so its servo's kd takes the difference."""

    def __init__(self, model: Model, built: Any, layout: Layout, joint: int) -> None:
        servos = [servo for servo in layout.servos if model.actuator_joint[servo[0]] == joint]
        if not servos:
            raise UnsupportedError(
                f'motrix varies the damping of driven joints only, and "{model.joints[joint]}"'
                " is not driven; use --sim mujoco"
            )
        actuator, _, kd, _ = servos[0]
        self.write = setter(model, built, Field.KD, actuator)
        wanted = ((Field.KD, actuator, 0), (Field.DAMPING, joint, 0))
        self.columns = [layout.parameters.index(one) for one in wanted if one in layout.parameters]
        self.offset = (0 if wanted[0] in layout.parameters else kd) - model.joint_entries[
            joint
        ].damping

    def apply(self, data: Any, parameters: Doubles) -> None:
        kd = parameters[:, self.columns].sum(1) + self.offset
        self.write(data, kd.clip(0).astype(np.float32))


class Variation:
    def __init__(self, model: Model, built: Any, layout: Layout) -> None:
        nominal = model.nominal()
        self.overrides: dict[tuple[int, int], Override] = {}
        self.masses: dict[int, str] = {}
        self.dampings: list[Damping] = []
        for column, (field, index, component) in enumerate(layout.parameters):
            if field in (Field.MASS, Field.COM) and index == 0:
                continue  # The world's has no effect.
            if field == Field.DAMPING:
                self.dampings.append(Damping(model, built, layout, index))
                continue
            if (field, index) not in self.overrides:
                made = Override(model, built, Field(field), index, nominal[field][index])
                self.overrides[field, index] = made
            self.overrides[field, index].components.append(component)
            self.overrides[field, index].columns.append(column)
            if field == Field.MASS and nominal[field][index][0] > 0:
                self.masses[column] = model.bodies[index]

    def apply(self, data: Any, parameters: Doubles) -> None:
        """Call it after a reset, which restores the model's values."""
        for column, body in self.masses.items():
            # The engine would keep the old mass, and say nothing.
            if (parameters[:, column] <= 0).any():
                raise BadInputError(
                    f'randomisation gave the body "{body}" a mass that is not positive;'
                    " narrow the range"
                )
        for override in self.overrides.values():
            override.apply(data, parameters)
        for damping in self.dampings:
            damping.apply(data, parameters)
