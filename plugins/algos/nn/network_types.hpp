// Making an actor's or a critic's network from the settings. docs/extending.md shows how to add a
// type.
#pragma once

#include "common/preset_settings.hpp"
#include "common/registry.hpp"
#include "nn/network.hpp"

namespace tandem::algos {

struct NetworkRequest {
  sdk::Settings settings;                // algorithm.actor or algorithm.critic
  const TandemObservationGroup& inputs;  // with the column and shape of each term
  // The rest of the network, for rows of a given width: any memory, then the MLP.
  std::function<NetworkPtr(int width)> head;
};

// What `algorithm.actor.type` and `algorithm.critic.type` choose from.
using NetworkType = Registration<NetworkPtr (*)(const NetworkRequest&)>;
// What `algorithm.memory` chooses from. A layer gives `width` outputs.
using MemoryType = Registration<NetworkPtr (*)(int inputs, int width)>;

// Makes an actor from its head, for an algorithm that leaves no choice of type.
using ActorMaker = std::function<NetworkPtr(const std::function<NetworkPtr(int width)>& head)>;

// `hidden` is the default for the MLP's hidden layers. Only the actor has memory.
NetworkPtr read_actor(const PresetSettings& settings, const sdk::Numbers& hidden,
                      const ActorMaker& make = {});
NetworkPtr read_critic(const PresetSettings& settings, const sdk::Numbers& hidden);

}  // namespace tandem::algos
