"""Checking what users pass, before it reaches C."""

import json
import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tandem.errors import InputError

PathLike = str | os.PathLike[str]
Settings = Mapping[str, Any]


def path_bytes(name: str, path: PathLike) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} is {type(path).__name__}; give text or a path")
    if b"\0" in (encoded := os.fsencode(path)):
        raise InputError(f"{name} has a NUL character; give a path")
    return encoded


def integer(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {type(value).__name__}; give an integer")
    if not low <= (number := operator.index(value)) <= high:
        raise InputError(f"{name} is {number}; give an integer from {low} to {high}")
    return number


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a setting cannot be {type(value).__name__}; give what JSON can hold")


def assignments(settings: Settings | None, arguments: Settings) -> list[str]:
    """As `--set` takes them. An argument that is None keeps its default."""
    if not isinstance(settings, Mapping | None):
        raise TypeError(f"settings is {type(settings).__name__}; give a dict")
    fields = [(key, value) for key, value in arguments.items() if value is not None]
    fields += (settings or {}).items()
    for key, _ in fields:
        if not isinstance(key, str) or "=" in key or "\0" in key:
            raise InputError(f"settings: {key!r} is no field; write one such as 'task.robot.kp'")
    return [f"{key}={json.dumps(value, default=_plain)}" for key, value in fields]


def rows(name: str, values: ArrayLike, shape: tuple[int, ...], kinds: str = "fiu") -> NDArray[Any]:
    """An array of this shape, and of one of NumPy's `kinds`. It shares memory where it can."""
    array = np.asarray(values)
    if array.dtype.kind not in kinds:
        wanted = "booleans" if kinds == "b" else "real numbers"
        raise TypeError(f"{name} holds {array.dtype}; give {wanted}")
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}; give {shape}")
    return array
