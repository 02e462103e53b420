"""A batch of one model in a physics plugin."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tandem import _arguments, _capi
from tandem._arguments import PathLike, Settings


def _names(names: _capi.Names) -> tuple[str, ...]:
    return tuple(name.decode(errors="replace") for name in names.names[: names.count])


class Physics:
    """Many copies of an MJCF model, with its own actuators and timestep.

    They start at the model's first keyframe. The arrays are views of the simulation's memory, which
    each step overwrites: copy what you keep. Columns follow MuJoCo's conventions.
    """

    def __init__(
        self,
        model: PathLike,
        sim: str | None = None,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        settings: Settings | None = None,
    ) -> None:
        chosen = {"physics.plugin": sim, "envs": num_envs, "threads": threads}
        self._handle = _capi.Handle(
            "simulation",
            _arguments.assignments(settings, chosen),
            _arguments.path_bytes("model", model),
        )
        info = self._handle.info
        described, arrays = info.model.contents, info.arrays.contents
        self.sim: str = info.sim.decode()
        self.num_envs: int = info.envs
        self.timestep: float = described.timestep
        self.nq: int = described.nq
        self.nv: int = described.nv
        self.nu: int = described.actuators.count
        self.joint_names = _names(described.joints)
        self.actuator_names = _names(described.actuators)

        self._qpos, self._qvel, self._ctrl, self._forces = (
            self._view(rows.data, np.float64, (info.envs, rows.width))
            for rows in (arrays.qpos, arrays.qvel, arrays.ctrl, arrays.forces)
        )
        self._diverged = self._view(arrays.diverged, np.bool_, (info.envs,))

    def _view(self, address: int | None, dtype: type, shape: tuple[int, ...]) -> NDArray[Any]:
        if address is None:
            return np.empty(shape, dtype)
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        memory: Any = (ctypes.c_char * size).from_address(address)
        memory.owner = self._handle  # so that a view can outlive this object
        return np.frombuffer(memory, dtype).reshape(shape)

    @staticmethod
    def _read_only(array: NDArray[Any]) -> NDArray[Any]:
        view = array.view()
        view.flags.writeable = False
        return view

    @property
    def qpos(self) -> NDArray[np.float64]:
        """[num_envs, nq], read-only; `set_state` changes it."""
        return self._read_only(self._qpos)

    @property
    def qvel(self) -> NDArray[np.float64]:
        """[num_envs, nv], read-only."""
        return self._read_only(self._qvel)

    @property
    def ctrl(self) -> NDArray[np.float64]:
        """[num_envs, nu]. Write it in place, or pass controls to `step`."""
        return self._ctrl.view()

    @property
    def actuator_force(self) -> NDArray[np.float64]:
        """[num_envs, nu], of the last substep."""
        return self._read_only(self._forces)

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """[num_envs]. Where it is true, the state means nothing until `set_state`."""
        return self._read_only(self._diverged)

    def set_state(self, qpos: ArrayLike, qvel: ArrayLike, mask: ArrayLike | None = None) -> None:
        """Resets to this state, in every environment or where `mask` is true."""
        qpos = _arguments.rows("qpos", qpos, self._qpos.shape)
        qvel = _arguments.rows("qvel", qvel, self._qvel.shape)
        chosen = np.ones_like(self._diverged)
        if mask is not None:
            chosen[:] = _arguments.rows("mask", mask, chosen.shape, "b")
        with self._handle.lock:
            np.copyto(self._qpos, qpos, where=chosen[:, None])
            np.copyto(self._qvel, qvel, where=chosen[:, None])
            # Controls that made an environment diverge would do so again.
            self._ctrl[chosen & self._diverged] = 0
            self._handle.call("reset", chosen.ctypes)

    def step(self, ctrl: ArrayLike | None = None, substeps: int = 1) -> None:
        """Advances by `substeps` timesteps, with the controls held. None keeps the last ones."""
        substeps = _arguments.integer("substeps", substeps, 1, 2**31 - 1)
        with self._handle.lock:
            if ctrl is not None:
                self._ctrl[:] = _arguments.rows("ctrl", ctrl, self._ctrl.shape)
            self._handle.call("step", substeps)
