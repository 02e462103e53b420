"""Terms that a formula cannot say. `tandem plugin check embedded_python` runs them."""

from typing import Any

import numpy as np


def median_speed(batch: Any) -> Any:
    return np.median(np.abs(batch["qd"]), axis=1)


def filtered_speed(batch: Any) -> Any:
    """An exponential moving average of the joints' speed."""
    batch.state[:, 0] += 0.1 * (batch["norm(qd)"] - batch.state[:, 0])
    return batch.state[:, 0]


def stalled(batch: Any) -> Any:
    """The joints have hardly moved for 50 steps."""
    batch.state[:, 0] = np.where(batch["norm(qd)"] < 0.01, batch.state[:, 0] + 1, 0)
    return batch.state[:, 0] >= 50


vars(filtered_speed)["state_width"] = vars(stalled)["state_width"] = 1
