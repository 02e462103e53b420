"""A user's function as a term."""

import difflib
import functools
import inspect
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import BadInputError

Array = NDArray[Any]
MAX_WIDTH = 1 << 16
TRIAL_ROWS = 5


@dataclass(frozen=True)
class Batch:
    """Views with a row for each of some environments. They are valid during one call."""

    qpos: Array
    qvel: Array
    action: Array
    episode_step: Array
    state: Array  # the only one that is writable
    _formula: Callable[[str], Array]

    def __len__(self) -> int:
        return len(self.qpos)

    def __getitem__(self, formula: str) -> Array:
        """A formula's values: [rows] for a number, and [rows, length] for a vector."""
        values = self._formula(formula)
        return values[:, 0] if values.shape[1] == 1 else values


def explain(error: BaseException) -> BadInputError:
    """Names the innermost line that is the user's own."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename != __file__]
    lines = [frame for frame in own if frame.filename == own[0].filename]
    place = f"{lines[-1].filename}, line {lines[-1].lineno}: " if lines else ""
    return BadInputError(f"{place}{type(error).__name__}: {error}")


@functools.lru_cache(maxsize=8)
def run_file(path: Path, source: bytes) -> ModuleType:
    """All the terms of one version of a file share its globals."""
    module = sys.modules["tandem_user_terms"] = ModuleType("tandem_user_terms")
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise explain(error) from error
    finally:
        sys.path.remove(str(path.parent))
    return module


def find_function(code: str, name: str) -> Any:
    """`code` is a file, or the name of a module that `tandem.make` made of the user's functions."""
    if code.startswith("<") and code in sys.modules:
        module, code = sys.modules[code], "terms="
    else:
        try:
            module = run_file(Path(code).absolute(), Path(code).read_bytes())
        except OSError as error:
            raise BadInputError(f"--terms {code}: {error.strerror}; name a Python file") from error
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name in functions:
        return functions[name]
    nearest = difflib.get_close_matches(name, functions, n=1, cutoff=0)
    hint = f'did you mean "{nearest[0]}"?' if nearest else "define it"
    raise BadInputError(f'{code} has no function "{name}"; {hint}')


def read_arguments(function: Any, read: Callable[[str, Any], Any]) -> dict[str, Any]:
    """The parameters after the first are settings, of their defaults' types."""
    arguments = {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        default = parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if default is parameter.empty:
            arguments[parameter.name] = read(parameter.name, None)
        elif isinstance(default, bool | int | float | str):
            value = read(parameter.name, default)
            is_whole = type(default) is int and value.is_integer()
            arguments[parameter.name] = int(value) if is_whole else value
        elif isinstance(default, list | tuple) and all(isinstance(x, int | float) for x in default):
            arguments[parameter.name] = np.array(read(parameter.name, list(default)))
    return arguments


class Function:
    def __init__(
        self,
        code: bytes,
        name: str,
        read: Callable[[str, Any], Any],
        width_of: Callable[[str], int],
        home_qpos: list[float],
        nv: int,
        actions: int,
    ) -> None:
        self.name = name
        self.function = find_function(os.fsdecode(code), name)
        self.arguments = read_arguments(self.function, read)
        self.described_arguments = ", ".join(
            f"{key}={np.asarray(value).tolist()!r}" for key, value in self.arguments.items()
        )
        self.state_width = getattr(self.function, "state_width", 0)
        if not (isinstance(self.state_width, int) and 0 <= self.state_width <= MAX_WIDTH):
            raise BadInputError(f"{name}.state_width must be an integer from 0 to {MAX_WIDTH}")
        self.columns: dict[str, slice] = {}

        def declare(formula: str) -> Array:
            if formula not in self.columns:
                first = max((columns.stop for columns in self.columns.values()), default=0)
                self.columns[formula] = slice(first, first + width_of(formula))
            columns = self.columns[formula]
            return np.ones((TRIAL_ROWS, columns.stop - columns.start), np.float32)

        trial = Batch(
            np.tile(home_qpos, (TRIAL_ROWS, 1)),
            np.zeros((TRIAL_ROWS, nv)),
            np.zeros((TRIAL_ROWS, actions), np.float32),
            np.zeros(TRIAL_ROWS, np.int32),
            np.zeros((TRIAL_ROWS, self.state_width), np.float32),
            declare,
        )
        self.width = self.evaluate(trial).shape[1]
        self.formulas = f"[{', '.join(self.columns) or 0}]"

    def evaluate(self, batch: Batch) -> Array:
        try:
            # The host names a term that gives NaN.
            with np.errstate(all="ignore"):
                result = np.asarray(self.function(batch, **self.arguments))
        except (Exception, SystemExit) as error:
            raise explain(error) from error
        if result.dtype.kind not in "fiub" or result.shape[:1] != (len(batch),) or not result.size:
            raise BadInputError(
                f"{self.name} returned {result.dtype} of shape {result.shape} for {len(batch)}"
                " environments; return an array of numbers with a row for each"
            )
        return np.ascontiguousarray(result, np.float32).reshape(len(batch), -1)

    def __call__(
        self, values: Array, qpos: Array, qvel: Array, action: Array, steps: Array, state: Array
    ) -> Array:
        for view in (values, qpos, qvel, action, steps):
            view.flags.writeable = False

        def look_up(formula: str) -> Array:
            if formula not in self.columns:
                raise LookupError(f"its first call did not read {formula!r}; read it in every call")
            return values[:, self.columns[formula]]

        own_state = state[:, state.shape[1] - self.state_width :]
        result = self.evaluate(Batch(qpos, qvel, action, steps[:, 0], own_state, look_up))
        if result.shape[1] != self.width:
            raise BadInputError(
                f"{self.name} gave {self.width} values for each environment at first, and now"
                f" {result.shape[1]}; always give equally many"
            )
        return result
