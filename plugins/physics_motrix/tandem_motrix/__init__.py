"""MotrixSim in the conventions of Tandem's physics ABI. The plugin's C++ forwards to it."""

from .abi import Arrays, BadInputError, Layout, UnsupportedError
from .batch import Batch
from .geometry import Geometry
from .model import Model

__all__ = ["Arrays", "BadInputError", "Batch", "Geometry", "Layout", "Model", "UnsupportedError"]
