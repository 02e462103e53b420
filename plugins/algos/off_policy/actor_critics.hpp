// An actor, twin critics with their target, and the optimisers, for either kind of network.
#pragma once

#include "common/adam.hpp"

namespace tandem::algos {

template <class Weights>
struct ActorCritics {
  ActorCritics(Weights actor_network, Weights critic_networks, AdamOptions options)
      : actor(std::move(actor_network)),
        critics(std::move(critic_networks)),
        target(critics.parameters().detach().clone()),
        actor_optimizer(actor.make_optimizer(options)),
        critic_optimizer(critics.make_optimizer(options)) {}

  void update_target(double tau) const { move_toward(target, critics.parameters(), tau); }

  void list(TandemPart part, NamedTensors& tensors) const {
    actor.list("actor", tensors);
    if (part == TANDEM_PART_POLICY) return;
    critics.list("critics", tensors);
    tensors.emplace_back("target_critics", target);
    if (part == TANDEM_PART_WEIGHTS) return;
    actor_optimizer.list("actor", tensors);
    critic_optimizer.list("critics", tensors);
  }

  void require_finite() const { algos::require_finite({actor.parameters(), critics.parameters()}); }

  Weights actor, critics;
  Tensor target;  // the target critics' parameters
  Adam actor_optimizer, critic_optimizer;
};

}  // namespace tandem::algos
