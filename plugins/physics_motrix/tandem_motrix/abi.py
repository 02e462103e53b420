"""The parts of tandem/abi/physics.h that reach Python."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]

CONTACT_WIDTH, MOTOR_WIDTH, WRENCH_WIDTH = 4, 4, 6


class BadInputError(Exception):
    pass


class UnsupportedError(Exception):
    pass


class Object(IntEnum):
    BODY = 0
    GEOM = 2
    SITE = 3


class Joint(IntEnum):
    FREE = 0
    BALL = 1
    SLIDE = 2
    HINGE = 3


class Geom(IntEnum):
    PLANE = 0
    HEIGHT_FIELD = 1
    SPHERE = 2
    CAPSULE = 3
    ELLIPSOID = 4
    CYLINDER = 5
    BOX = 6
    MESH = 7
    SDF = 8


class Field(IntEnum):
    MASS = 0
    COM = 1
    FRICTION = 2
    ARMATURE = 3
    KP = 4
    KD = 5
    GRAVITY = 6
    DAMPING = 9
    FRICTION_LOSS = 10


@dataclass
class Layout:
    timestep: float
    threads: int
    servos: list[tuple[int, float, float, bool]]  # actuator, kp, kd, whether it takes a torque
    parameters: list[tuple[int, int, int]]  # field, object, component
    pushed_bodies: list[int]
    frames: list[tuple[int, int]]  # type, object
    contacts: list[tuple[int, int]]  # geom, other or -1
    motors: list[tuple[tuple[float, ...], ...]]  # each servo's driving and braking curves, or none
    step_reads_qvel: bool


@dataclass
class Arrays:
    """Views of the host's memory, a row for each environment."""

    qpos: Doubles
    qvel: Doubles
    parameters: Doubles
    ctrl: Doubles
    wrenches: Doubles
    forces: Doubles
    frames: Doubles
    contacts: Doubles
    motors: Doubles
    diverged: NDArray[np.uint8]
