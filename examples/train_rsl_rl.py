"""Trains a Tandem task with rsl-rl-lib's PPO, and exports the policy as `tandem train` does."""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

import tandem


class RslRlEnv:
    """rsl_rl.env.VecEnv over tandem.make."""

    def __init__(self, env: tandem.VectorEnv) -> None:
        self.env = env
        self.num_envs = env.num_envs
        self.num_actions = (env.single_action_space.shape or (0,))[0]
        self.max_episode_length = env.max_episode_steps
        self.device = "cpu"
        self.cfg = {"task": env.task}
        self._observe(*env.reset())

    def _observe(self, obs: Any, info: dict[str, Any]) -> None:
        groups = {"actor": torch.from_numpy(obs), "critic": torch.from_numpy(info["critic_obs"])}
        self.observations = TensorDict(groups, batch_size=[self.num_envs])

    def get_observations(self) -> TensorDict:
        return self.observations

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, torch.Tensor, torch.Tensor, Any]:
        obs, reward, terminated, truncated, info = self.env.step(actions.numpy())
        self._observe(obs, info)
        done = torch.from_numpy(terminated | truncated)
        extras = {"time_outs": torch.from_numpy(truncated)}
        return self.observations, torch.from_numpy(reward), done, extras


def ppo_settings() -> dict[str, Any]:
    """Those of Tandem's own default on a CPU."""
    network = {"class_name": "MLPModel", "hidden_dims": [128, 64], "obs_normalization": True}
    noise = {"class_name": "GaussianDistribution", "init_std": 0.5}
    return {
        "num_steps_per_env": 16,
        "save_interval": 1000,
        "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
        "actor": {**network, "distribution_cfg": noise},
        "critic": network,
        "algorithm": {
            "class_name": "PPO",
            "gamma": 0.95,
            "lam": 0.9,
            "entropy_coef": 0.005,
            "schedule": "fixed",
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--task", default="go2_joystick_flat")
    parser.add_argument("--sim")
    parser.add_argument("--envs", type=int, default=256)
    parser.add_argument("--iterations", type=int, default=160)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    env = tandem.make(args.task, args.envs, args.sim, seed=args.seed, stagger=True)
    runner = OnPolicyRunner(RslRlEnv(env), ppo_settings(), str(args.out))
    runner.learn(args.iterations)

    export = args.out / "export"
    export.mkdir(exist_ok=True)
    (export / "policy.json").write_text(json.dumps(env.policy_description))
    actor = runner.alg.get_policy().as_onnx().eval()
    torch.onnx.export(
        actor,
        actor.get_dummy_inputs(),
        export / "policy.onnx",
        input_names=["obs"],
        output_names=["action"],
        dynamic_axes={"obs": {0: "batch"}, "action": {0: "batch"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main()
