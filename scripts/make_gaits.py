"""Writes clips for AMP: the Go2 trots, or bounds, at many velocities, and stands between them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
FRAMES_PER_SECOND = 50
LEGS = {"FL": (1, 1), "FR": (1, -1), "RL": (-1, 1), "RR": (-1, -1)}
HIP, HIP_OFFSET, LINK, FOOT_RADIUS = np.array([0.1934, 0.0465, 0]), 0.0955, 0.213, 0.022
HEIGHT, HALF_WIDTH, LIFT, STANCE = 0.3, 0.14, 0.07, 0.55
# The gait's file, each leg's phase, and the steps a second.
GAITS = [
    ("plugins/tasks/motions/go2_trot.npz", (0, 0.5, 0.5, 0), 2.2),
    ("examples/motions/go2_bound.npz", (0, 0, 0.5, 0.5), 3.2),
]

Vector = NDArray[np.float64]


def velocities() -> Vector:
    """Forward, sideways and turning speeds: one a second, with smooth changes between them."""
    knots = np.random.default_rng(0).uniform([-0.7, -0.4, -0.8], [1.15, 0.4, 0.8], (40, 3))
    knots[np.arange(40) % 10 < 3] = 0
    times = np.arange(39 * FRAMES_PER_SECOND) / FRAMES_PER_SECOND
    return np.stack([np.interp(times, np.arange(40), axis) for axis in knots.T], axis=1)


def leg_angles(foot: Vector, side: int) -> list[float]:
    """The hip's, thigh's and calf's, for a foot's place from the hip."""
    x, y, z = foot
    below = np.sqrt(y * y + z * z - HIP_OFFSET**2)
    calf = -2 * np.arccos(np.hypot(x, below) / (2 * LINK))
    hip = np.arctan2(y, -z) - np.arctan2(side * HIP_OFFSET, below)
    return [hip, np.arctan2(-x, below) - calf / 2, calf]


def foot_offset(phase: float, travel: Vector, lift: float) -> Vector:
    """A foot moves back by `travel` in stance, and forward along an arc in swing."""
    if phase < STANCE:
        return (0.5 - phase / STANCE) * travel
    share = (phase - STANCE) / (1 - STANCE)
    rise = np.array([0, 0, lift * np.sin(np.pi * share)])
    return np.asarray(rise - np.cos(np.pi * share) / 2 * travel)


def write_gait(file: str, phases: tuple[float, ...], frequency: float) -> None:
    twists = velocities()
    yaw = np.cumsum(twists[:, 2]) / FRAMES_PER_SECOND
    planar = np.cumsum((twists[:, 0] + 1j * twists[:, 1]) * np.exp(1j * yaw)) / FRAMES_PER_SECOND
    joints = []
    for frame, (forward, sideways, turning) in enumerate(twists):
        lift = LIFT * min(1.0, float(np.linalg.norm(twists[frame])) / 0.15)
        angles = []
        for (front, side), phase in zip(LEGS.values(), phases, strict=True):
            home = np.array([front * HIP[0] - 0.02, side * HALF_WIDTH, FOOT_RADIUS - HEIGHT])
            velocity = np.array([forward - turning * home[1], sideways + turning * home[0], 0])
            cycle = (frequency * frame / FRAMES_PER_SECOND + phase) % 1
            foot = home + foot_offset(cycle, velocity * STANCE / frequency, lift)
            angles += leg_angles(foot - HIP * [front, side, 1], side)
        joints.append(angles)
    zero = np.zeros_like(yaw)
    positions = np.stack([planar.real, planar.imag, zero + HEIGHT], axis=1)
    quaternions = np.stack([np.cos(yaw / 2), zero, zero, np.sin(yaw / 2)], axis=1)
    np.savez_compressed(
        ROOT / file,
        fps=FRAMES_PER_SECOND,
        joint_names=[f"{leg}_{link}_joint" for leg in LEGS for link in ("hip", "thigh", "calf")],
        body_names=["base"],
        joint_pos=np.array(joints, np.float32).round(3),
        body_pos_w=positions[:, None].astype(np.float32).round(4),
        body_quat_w=quaternions[:, None].astype(np.float32).round(5),
    )


if __name__ == "__main__":
    for gait in GAITS:
        write_gait(*gait)
