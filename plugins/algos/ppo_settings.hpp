// PPO's settings. docs/manifest.md explains each.
#pragma once

#include <vector>

#include "tandem/abi/algorithm.h"

namespace tandem::algos {

struct PpoSettings {
  explicit PpoSettings(const TandemLearnerArgs& args);

  int envs, steps, iterations;
  std::vector<int> actor_widths, critic_widths;  // inputs, hidden layers, outputs
  bool normalize;
  double initial_sigma;
  double gamma, lambda;
  int epochs, minibatches;
  double clip, value_weight, entropy_weight;
  double learning_rate, kl_target, max_gradient_norm;
};

}  // namespace tandem::algos
