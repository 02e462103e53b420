"""MotrixSim in the conventions of Tandem's physics ABI. The plugin's C++ forwards to it."""

from .abi import Arrays, BadInputError, Layout, UnsupportedError
from .batch import Batch
from .model import Model

__all__ = ["Arrays", "BadInputError", "Batch", "Layout", "Model", "UnsupportedError"]
