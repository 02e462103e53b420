"""Batched physics, Gymnasium environments, and training for robot controllers."""

from importlib import import_module
from typing import TYPE_CHECKING

from tandem._program import PREFIX
from tandem.errors import InputError, TandemError, TandemWarning

if TYPE_CHECKING:
    from tandem._capi import __version__
    from tandem.env import VectorEnv, make
    from tandem.physics import Physics
    from tandem.training import TrainResult, evaluate, train
else:
    # Imported on first use, so that the command line starts without NumPy and Gymnasium.
    _MODULES = {
        "Physics": "physics",
        "TrainResult": "training",
        "VectorEnv": "env",
        "__version__": "_capi",
        "evaluate": "training",
        "make": "env",
        "train": "training",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tandem' has no attribute {name!r}")
        return getattr(import_module(f"tandem.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "PREFIX",
    "InputError",
    "Physics",
    "TandemError",
    "TandemWarning",
    "TrainResult",
    "VectorEnv",
    "__version__",
    "evaluate",
    "make",
    "train",
]
