"""What an environment shows of itself, beyond its observations."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tandem import _capi

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Frame:
    """In world axes."""

    pos: Doubles
    quat: Doubles  # wxyz
    vel: Doubles
    angvel: Doubles


@dataclass(frozen=True)
class Contact:
    count: NDArray[np.int64]
    force: Doubles  # the net force on it, in world axes


@dataclass(frozen=True)
class State:
    """Copies, with a row for each environment."""

    qpos: Doubles
    qvel: Doubles
    ctrl: Doubles
    actuator_force: Doubles
    episode_step: NDArray[np.int32]
    commands: dict[str, NDArray[np.float32]]
    frames: dict[str, Frame]
    contacts: dict[str, Contact]
    rewards: dict[str, NDArray[np.float32]]  # of the last step; they sum to its reward
    scores: dict[str, NDArray[np.float32]]


def read_state(handle: _capi.Handle, layout: dict[str, Any]) -> State:
    """The caller holds the handle's lock."""
    pointer = ctypes.POINTER(_capi.EnvState)()
    handle.call("state", ctypes.byref(pointer))
    state, envs = pointer.contents, handle.info.envs
    physics = state.physics.contents

    def copy(address: int, dtype: type, width: int) -> NDArray[Any]:
        array: NDArray[Any] = np.empty((envs, width), dtype)
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
        return array

    qpos, qvel, ctrl, forces, frames, contacts = (
        copy(getattr(physics, name).data, np.float64, getattr(physics, name).width)
        for name in ("qpos", "qvel", "ctrl", "forces", "frames", "contacts")
    )
    commands = copy(state.commands, np.float32, sum(n for _, n in layout["commands"].values()))
    rewards = copy(state.reward_terms, np.float32, len(layout["rewards"])) * handle.info.control_dt
    scores = copy(state.scores, np.float32, len(layout["scores"]))
    sums = {
        name: np.sum([contacts[:, column : column + 4] for column in columns], axis=0)
        for name, columns in layout["contacts"].items()
    }
    return State(
        qpos,
        qvel,
        ctrl,
        forces,
        copy(state.episode_step, np.int32, 1)[:, 0],
        {name: commands[:, first : first + n] for name, (first, n) in layout["commands"].items()},
        {
            name: Frame(*np.split(frames[:, first : first + 13], [3, 7, 10], axis=1))
            for name, first in layout["frames"].items()
        },
        {name: Contact(rows[:, 0].astype(np.int64), rows[:, 1:]) for name, rows in sums.items()},
        dict(zip(layout["rewards"], rewards.T, strict=True)),
        dict(zip(layout["scores"], scores.T, strict=True)),
    )
