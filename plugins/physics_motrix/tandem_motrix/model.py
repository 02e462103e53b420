"""A model, described as TandemModelInfo does. Body i + 1 is MotrixSim's link i."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import mjcf
from .abi import Field, Indices, Joint
from .engine import motrixsim


@dataclass
class JointEntry:
    name: str | None
    type: Joint
    body: int
    qpos: int
    qvel: int
    limits: tuple[float, float] = (-np.inf, np.inf)
    armature: float = 0.0
    damping: float = 0.0
    friction_loss: float = 0.0


def body_of(link: Any) -> int:
    return 0 if link is None else int(link.index) + 1


def list_joints(world: Any, built: Any) -> list[JointEntry]:
    """The engine keeps free joints apart from the rest."""
    kinds = motrixsim.msd.JointType
    types = {
        str(kinds.Revolute): Joint.HINGE,
        str(kinds.Slide): Joint.SLIDE,
        str(kinds.Ball): Joint.BALL,
    }
    described = {joint.name: joint for joint in mjcf.joints_of(world)}
    entries = []
    for body in built.bodies:
        if (base := body.floatingbase) is not None:
            where = (body_of(body.base_link), base.dof_pos_start, base.dof_vel_start)
            entries.append(JointEntry(base.name, Joint.FREE, *where))
    for joint in built.joints:
        where = (body_of(joint.link), joint.dof_pos_index, joint.dof_vel_index)
        low, high = joint.range[0].tolist()
        own = described[joint.name]
        damping = getattr(own.spring_damper.coeff.value, "d", 0.0) if own.spring_damper else 0.0
        passive = (joint.armature, damping, own.friction_loss)
        entries.append(JointEntry(joint.name, types[str(own.type_)], *where, (low, high), *passive))
    return sorted(entries, key=lambda entry: entry.qpos)


def has_plain_force(actuator: Any) -> bool:
    """Whether its force is an affine function of the control and the present state."""
    msd = motrixsim.msd
    variant, value = actuator.actuator_type.variant, actuator.actuator_type.value
    if variant == "general":
        return bool(value.dyntype == msd.DynType.None_ and value.gain == msd.GainType.Fixed)
    return bool(
        variant in ("motor", "velocity") or (variant == "position" and value.timeconst == 0)
    )


def servo_limits(drive: Any) -> tuple[list[float], list[float]]:
    """Of the target and of the torque, in the joint's units whatever the gear."""
    gear, force_range, ctrl_range = drive.gear[0] or 1, drive.force_range, drive.control_range
    if drive.stiffness == drive.damping == drive.bias == 0:
        # A motor's control range is its torque limit.
        reach = sorted(limit * drive.gain for limit in ctrl_range)
        force_range = np.clip(reach, *force_range).tolist()
        ctrl_range = [-np.inf, np.inf]
    return sorted(end / gear for end in ctrl_range), sorted(end * gear for end in force_range)


def decimal(value: float) -> float:
    """The shortest number that rounds to this float32: 0.01, and not 0.009999999776."""
    return float(str(np.float32(value)))


class Model:
    def __init__(self, path: str, solver: str, iterations: int) -> None:
        self.path = path
        self.world, self.built, self.ignored = mjcf.read(path)
        built, options = self.built, self.world.simulate_option
        solvers = motrixsim.msd.SolverType
        options.solver_type = {"pgs": solvers.PGS, "newton": solvers.Newton}[solver]
        options.constraint_solver_iterations = iterations or options.constraint_solver_iterations

        self.timestep = decimal(built.options.timestep)
        self.nq: int = built.num_dof_pos
        self.nv: int = built.num_dof_vel
        self.joint_entries = joints = list_joints(self.world, built)
        self.bodies = ["world", *map(mjcf.public_name, built.link_names)]
        self.joints = [mjcf.public_name(joint.name) for joint in joints]
        self.geoms = [*map(mjcf.public_name, built.geom_names)]
        self.sites = [*map(mjcf.public_name, built.site_names)]
        self.actuators = [*map(mjcf.public_name, built.actuator_names)]
        self.body_parent = [0, *(body_of(link.parent) for link in built.links)]
        self.geom_body = [body_of(geom.link) for geom in built.geoms]
        self.joint_body = [joint.body for joint in joints]
        self.joint_type = [int(joint.type) for joint in joints]
        self.joint_qpos = [joint.qpos for joint in joints]
        self.joint_qvel = [joint.qvel for joint in joints]
        self.joint_range = [decimal(limit) for joint in joints for limit in joint.limits]
        self.actuator_joint = [self._driven_joint(actuator) for actuator in self.world.actuators]
        limits = [servo_limits(drive) for drive in built.low.actuators]
        self.servo_target_range = [decimal(end) for target, _ in limits for end in target]
        self.servo_torque_range = [decimal(end) for _, torque in limits for end in torque]
        pairs = self.world.contact_pairs.pairs
        self.pair_geoms = [self.geoms.index(name) for pair in pairs for name in pair.geoms]

        # The columns of each quaternion, and where the engine's xyzw keeps each of the ABI's wxyz.
        starts = [joint.qpos + 3 for joint in joints if joint.type == Joint.FREE]
        starts += [joint.qpos for joint in joints if joint.type == Joint.BALL]
        self.quaternions: Indices = np.array(starts, np.intp)[:, None] + np.arange(4)
        self.engine_column = np.arange(self.nq)
        self.engine_column[self.quaternions] = np.roll(self.quaternions, 1, axis=1)
        self._find_home()

    def _driven_joint(self, actuator: Any) -> int:
        if actuator.target.variant == "joint" and has_plain_force(actuator):
            for index, joint in enumerate(self.joint_entries):
                if joint.name == actuator.target.value and joint.type in (Joint.HINGE, Joint.SLIDE):
                    return index
        return -1

    def _find_home(self) -> None:
        key = self.built.keyframes[0] if self.built.keyframes else None

        def from_key(name: str, otherwise: Any) -> list[float]:
            given = getattr(key, name, [])
            return [decimal(value) for value in (given if len(given) else otherwise)]

        qpos = from_key("dof_pos", self.built.compute_init_dof_pos())
        self.home_qpos = [qpos[column] for column in self.engine_column]
        self.home_qvel = from_key("dof_vel", np.zeros(self.nv))
        self.home_ctrl = from_key("ctrl", np.zeros(len(self.actuators)))

    def nominal(self) -> dict[int, list[list[float]]]:
        """By field, object and component."""
        links = self.built.links
        drives = self.built.low.actuators
        values: dict[Field, Any] = {
            Field.MASS: [[0], *([link.mass] for link in links)],
            Field.COM: [[0, 0, 0], *(link.center_of_mass for link in links)],
            Field.FRICTION: [geom.friction for geom in self.built.geoms],
            Field.ARMATURE: [[joint.armature] for joint in self.joint_entries],
            # Gains act on the joint through the gear twice.
            Field.KP: [[drive.stiffness * drive.gear[0] ** 2] for drive in drives],
            Field.KD: [[drive.damping * drive.gear[0] ** 2] for drive in drives],
            Field.GRAVITY: [self.built.options.gravity],
            Field.DAMPING: [[joint.damping] for joint in self.joint_entries],
            Field.FRICTION_LOSS: [[joint.friction_loss] for joint in self.joint_entries],
        }
        return {int(field): [[*map(decimal, row)] for row in values[field]] for field in Field}
