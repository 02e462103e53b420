// The settings of PPO and APPO. docs/algorithms.md explains each.
#pragma once

#include "common/preset_settings.hpp"

namespace tandem::algos {

struct OnPolicySettings {
  OnPolicySettings(const PresetSettings& settings, bool asynchronous);

  bool asynchronous;
  int envs, steps, iterations;
  std::vector<int> actor_widths, critic_widths;  // inputs, hidden layers, outputs
  bool normalize;
  double initial_sigma;
  double gamma, lambda;
  int epochs, minibatches;
  double clip, value_weight, entropy_weight;
  double learning_rate, kl_target, max_gradient_norm;
  bool symmetry;
  double mirror_weight;
  TaskMirrors mirrors;

  // APPO's.
  int staged_rollouts = 1;
  double rho_limit = 1, trace_limit = 1, tau = 1;
};

}  // namespace tandem::algos
