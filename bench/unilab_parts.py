"""What bench/versus_unilab.py runs in UniLab's own Python: Tandem's terms, and an export."""

import sys
from pathlib import Path
from typing import Any

import torch
from unilab.envs import mdp
from unilab.tasks.locomotion.common import manager_terms


def projected_gravity(env: Any, sensor_name: str) -> torch.Tensor:
    """UniLab's own cannot run when it is first asked for its width."""
    if getattr(env.scene, "read_plan", None) is None:
        return torch.zeros(env.num_envs, 3)
    return mdp.projected_gravity(env)


class Staggered:
    """UniLab's clock is the same in all environments, which slows learning from short rollouts."""

    def _phase(self, env: Any) -> torch.Tensor:
        own = torch.arange(env.num_envs)[:, None] / env.num_envs
        return torch.remainder(super()._phase(env) + own, 1)  # type: ignore[misc]


class GaitContact(Staggered, manager_terms.feet_phase_contact):  # type: ignore[misc]
    pass


class GaitSwing(Staggered, manager_terms.feet_phase_swing_height):  # type: ignore[misc]
    pass


class GaitPhase(Staggered, manager_terms.quadruped_gait_phase):  # type: ignore[misc]
    def __call__(self, env: Any, **params: Any) -> torch.Tensor:
        angles = 2 * torch.pi * self._phase(env)[:, :2]
        return torch.cat([angles.sin(), angles.cos()], 1)


class Actor(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        self.state = torch.load(checkpoint, weights_only=True)["actor_state_dict"]

    def forward(self, obs: torch.Tensor) -> torch.Tensor:
        state = self.state
        x: torch.Tensor = (obs - state["obs_normalizer._mean"]) / (
            state["obs_normalizer._std"] + 0.01
        )
        for index, name in enumerate(key for key in state if key.endswith("weight")):
            x = torch.nn.functional.elu(x) if index else x
            x = x @ state[name].T + state[name.replace("weight", "bias")]
        return x


if __name__ == "__main__":
    for path in Path(sys.argv[1]).glob("model_*.pt"):
        actor = Actor(path)
        path.with_suffix("").mkdir()
        torch.onnx.export(
            actor,
            (torch.zeros_like(actor.state["obs_normalizer._mean"]),),
            path.with_suffix("") / "policy.onnx",
            input_names=["obs"],
            output_names=["action"],
            dynamic_axes={"obs": {0: "batch"}},
            dynamo=False,
        )
