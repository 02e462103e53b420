// Recording what a policy does, step by step.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// Row t has the state that the policy saw, and what its step gave. See docs/experiments.md.
struct Trajectories {
  struct Array {
    std::vector<int64_t> shape;  // steps, environments, and any more
    std::vector<float> values;
  };

  nlohmann::ordered_map<std::string, Array> arrays;
  std::map<std::string, sdk::Texts> names;  // "joints" and "contact_bodies"
};

// The episodes are those that `evaluate` scores. `before_step` is also called, with 0, before they
// begin.
Trajectories record_trajectories(const TrainedPolicy& policy, int envs, int steps,
                                 const StopFlag& stop,
                                 const std::function<void(VectorEnv&, int step)>& before_step = {});

}  // namespace tandem
