"""An exported network in ONNX Runtime."""

import os
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .errors import BadInputError

Array = NDArray[Any]


class Actor:
    """An input NAME_in is a hidden state, fed from the output NAME_out."""

    def __init__(self, file: bytes, envs: int, observations: int, actions: int) -> None:
        self.path = os.fsdecode(file)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self.session = onnxruntime.InferenceSession(
                self.path, options, ["CPUExecutionProvider"]
            )
        except Exception as error:
            raise BadInputError(f"{self.path}: not an ONNX model that runs: {error}") from error

        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        memory = [port for port in inputs if port.name.endswith("_in")]
        others = [port for port in inputs if not port.name.endswith("_in")]
        results = [port.name for port in outputs if not port.name.endswith("_out")]
        if len(others) != 1 or not results:
            raise BadInputError(f'{self.path}: give it one input "obs" and an output "action"')
        self.ports = [*others, *memory]
        self.outputs = ["action" if "action" in results else results[0]]
        self.outputs += [port.name.removesuffix("_in") + "_out" for port in memory]
        self.shapes = [[n if isinstance(n, int) else 1 for n in port.shape] for port in self.ports]
        self.is_batched = all(
            len(port.shape) == 2 and not isinstance(port.shape[0], int) for port in self.ports
        )
        self.states = [np.zeros((envs, np.prod(shape)), np.float32) for shape in self.shapes[1:]]

        if (width := np.prod(self.shapes[0])) != observations:
            raise BadInputError(
                f"{self.path} takes {width} observations, and policy.json lists {observations};"
                " correct its observations"
            )
        first_rows = [np.zeros((1, observations), np.float32), *(s[:1] for s in self.states)]
        if (width := self.run(first_rows)[0].shape[1]) != actions:
            raise BadInputError(
                f"{self.path} gives {width} actions, and policy.json has {actions}; correct its"
                " joints"
            )

    def run(self, inputs: list[Array]) -> list[Array]:
        rows = len(inputs[0])
        if rows > 1 and not self.is_batched:
            each = [self.run([array[row : row + 1] for array in inputs]) for row in range(rows)]
            return [np.concatenate(parts) for parts in zip(*each, strict=True)]
        feed = {
            port.name: array if self.is_batched else array.reshape(shape)
            for port, array, shape in zip(self.ports, inputs, self.shapes, strict=True)
        }
        try:
            return [output.reshape(rows, -1) for output in self.session.run(self.outputs, feed)]
        except Exception as error:
            raise BadInputError(f"{self.path}: it does not run on float32: {error}") from error

    def __call__(self, first: int, observation: Array, episode_step: Array, action: Array) -> None:
        states = [state[first : first + len(action)] for state in self.states]
        for state in states:
            state[episode_step[:, 0] == 0] = 0
        for target, values in zip([action, *states], self.run([observation, *states]), strict=True):
            target[:] = values
