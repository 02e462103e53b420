"""Times the learners of unilab-rl on random Go2-sized data. Prints the seconds of each cycle.

A cycle is what `tandem train --preset reference` does with one rollout: its updates, with the
actor's among them.
"""

import argparse
import json
import time
from collections.abc import Callable
from importlib import import_module

import torch

OBSERVATIONS, CRITIC_OBSERVATIONS, ACTIONS = 49, 52, 12

# The module and class, then the rows, updates and actor period.
OFF_POLICY = {
    "fastsac": ("sac", "SACLearner", 8192, 4, 4),
    "flashsac": ("flash_sac", "FlashSACLearner", 2048, 2, 2),
    "fasttd3": ("fast_td3", "FastTD3Learner", 8192, 4, 2),
}


def off_policy_cycle(algorithm: str) -> Callable[[], None]:
    module, name, rows, updates, period = OFF_POLICY[algorithm]
    learner = getattr(import_module(f"uni_rl.algos.{module}.learner"), name)(
        obs_dim=OBSERVATIONS, action_dim=ACTIONS, critic_obs_dim=CRITIC_OBSERVATIONS
    )
    batch = {
        "obs": torch.randn(rows, OBSERVATIONS),
        "next_obs": torch.randn(rows, OBSERVATIONS),
        "critic": torch.randn(rows, CRITIC_OBSERVATIONS),
        "next_critic": torch.randn(rows, CRITIC_OBSERVATIONS),
        "actions": torch.randn(rows, ACTIONS).tanh(),
        "rewards": torch.rand(rows) / 10,
        "dones": torch.zeros(rows),
        "truncated": torch.zeros(rows),
    }

    def cycle() -> None:
        for update in range(updates):
            learner.update_critic(batch)
            if update % period == 0:
                learner.update_actor(batch)
            learner.soft_update_target()

    return cycle


def appo_cycle() -> Callable[[], None]:
    from rsl_rl.models import MLPModel
    from tensordict import TensorDict
    from uni_rl.algos.appo.learner import APPOLearner

    def network(name: str, inputs: int, outputs: int, **options: object) -> object:
        example = TensorDict({"policy": torch.zeros(1, inputs)}, batch_size=1)
        return MLPModel(example, {name: ["policy"]}, name, outputs, [512, 256, 128], **options)

    gaussian = {"class_name": "GaussianDistribution", "init_std": 1.0}
    learner = APPOLearner(
        network("actor", OBSERVATIONS, ACTIONS, distribution_cfg=gaussian),
        network("critic", CRITIC_OBSERVATIONS, 1),
        schedule="adaptive",
    )
    steps, envs = 24, 3 * 2048
    actions = torch.randn(steps, envs, ACTIONS)
    staged = {
        "observations": torch.randn(steps, envs, OBSERVATIONS),
        "critic": torch.randn(steps, envs, CRITIC_OBSERVATIONS),
        "last_obs": torch.randn(envs, OBSERVATIONS),
        "last_critic": torch.randn(envs, CRITIC_OBSERVATIONS),
        "actions": actions,
        "actions_log_prob": torch.distributions.Normal(0, 1).log_prob(actions).sum(-1),
        "rewards": torch.rand(steps, envs) / 10,
        "dones": torch.zeros(steps, envs),
    }

    def cycle() -> None:
        batch = dict(staged)
        learner.process_batch(batch)
        learner.update(batch)

    return cycle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=["appo", *OFF_POLICY])
    parser.add_argument("cycles", type=int)
    parser.add_argument("threads", type=int)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    cycle = appo_cycle() if args.algorithm == "appo" else off_policy_cycle(args.algorithm)
    seconds = []
    for _ in range(args.cycles):
        start = time.perf_counter()
        cycle()
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
