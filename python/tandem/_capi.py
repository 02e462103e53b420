"""tandem/tandem.h through ctypes, which releases the GIL during each call."""

import ctypes
import sys
import threading
import warnings
from ctypes import POINTER, c_char_p, c_double, c_int32, c_size_t, c_void_p
from typing import Any, ClassVar

from tandem._program import PREFIX
from tandem.errors import InputError, TandemError, TandemWarning

_name = "libtandem.1.dylib" if sys.platform == "darwin" else "libtandem.so.1"
library = ctypes.CDLL(str(PREFIX / "lib" / _name))
library.tandem_version.restype = c_char_p
library.tandem_collect_warnings()
__version__: str = library.tandem_version().decode()

END_TERMINATED, END_TRUNCATED, END_DIVERGED = 1, 2, 3
_MESSAGE_BYTES = 2048
_EXCEPTIONS = {2: InputError, 3: InputError, 4: MemoryError}


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(ctypes.Structure):
    _fields_: ClassVar[Any] = _fields(c_size_t, "struct_size")

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)


class Options(Sized):
    _fields_ = (
        ("manifest", c_char_p),
        ("setting_count", c_size_t),
        ("settings", POINTER(c_char_p)),
    )


class Names(ctypes.Structure):
    _fields_ = (("count", c_int32), ("names", POINTER(c_char_p)))


class ModelInfo(Sized):
    """Only the leading fields of the C struct."""

    _fields_ = (
        ("timestep", c_double),
        *_fields(c_int32, "nq nv"),
        *_fields(Names, "bodies joints geoms sites actuators"),
    )


class Rows(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("width", c_int32))


class PhysicsArrays(Sized):
    _fields_ = (
        *_fields(Rows, "qpos qvel parameters ctrl wrenches forces frames contacts"),
        ("diverged", c_void_p),
    )


class SimulationInfo(Sized):
    _fields_ = (
        ("sim", c_char_p),
        ("envs", c_int32),
        ("model", POINTER(ModelInfo)),
        ("arrays", POINTER(PhysicsArrays)),
    )


class EnvInfo(Sized):
    _fields_ = (
        *_fields(c_char_p, "sim task policy"),
        *_fields(c_int32, "envs observation_width critic_observation_width action_width"),
        ("episode_steps", c_int32),
        ("control_dt", c_double),
        ("group_count", c_size_t),
        ("group_names", POINTER(c_char_p)),
        ("group_widths", POINTER(c_int32)),
        ("layout", c_char_p),
    )


class EnvState(Sized):
    _fields_ = (
        ("physics", POINTER(PhysicsArrays)),
        *_fields(c_void_p, "commands episode_step reward_terms scores"),
    )


class EnvOutputs(Sized):
    _fields_ = (
        *_fields(c_void_p, "observation critic_observation reward end"),
        *_fields(c_void_p, "final_observation final_critic_observation"),
        *_fields(POINTER(c_void_p), "groups final_groups"),
    )


class EnvResetArgs(Sized):
    _fields_ = (
        ("seed", POINTER(ctypes.c_uint64)),
        ("stagger", c_int32),
        ("outputs", POINTER(EnvOutputs)),
        ("mask", c_void_p),
    )


library.tandem_simulation_describe.restype = POINTER(SimulationInfo)
library.tandem_env_describe.restype = POINTER(EnvInfo)


def call(name: str, *args: Any) -> None:
    """Calls a function whose last parameter is its TandemError, and raises if it fails."""
    error = ctypes.create_string_buffer(_MESSAGE_BYTES)
    status = getattr(library, name)(*args, error)
    warning = ctypes.create_string_buffer(_MESSAGE_BYTES)
    while library.tandem_take_warning(warning):
        warnings.warn(warning.value.decode(errors="replace"), TandemWarning, stacklevel=4)
    if status:
        raise _EXCEPTIONS.get(status, TandemError)(error.value.decode(errors="replace"))


class Handle:
    """Owns a simulation or an env. Hold `lock` while using it: C allows one thread at a time."""

    def __init__(self, kind: str, settings: list[str], *leading: bytes) -> None:
        self._prefix = f"tandem_{kind}_"
        self._destroy = getattr(library, self._prefix + "destroy")
        self._pointer = c_void_p()
        self.lock = threading.RLock()
        texts = (c_char_p * len(settings))(*(setting.encode() for setting in settings))
        options = ctypes.byref(Options(setting_count=len(texts), settings=texts))
        call(self._prefix + "create", *leading, options, ctypes.byref(self._pointer))
        self.info = getattr(library, self._prefix + "describe")(self._pointer).contents

    def call(self, name: str, *args: Any) -> None:
        with self.lock:
            call(self._prefix + name, self._pointer, *args)

    def __del__(self) -> None:
        self._destroy(self._pointer)

    def __reduce__(self) -> Any:
        raise TypeError("Tandem's simulations cannot be copied or pickled; make another")
