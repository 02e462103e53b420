// The settings of PPO and APPO. docs/algorithms.md explains each.
#pragma once

#include "common/equivariance.hpp"
#include "nn/network_types.hpp"
#include "on_policy/extension.hpp"

namespace tandem::algos {

// What an algorithm that is built on PPO changes in it.
struct Additions {
  ActorMaker actor{};
  std::unique_ptr<Extension> extension{};
};

struct OnPolicySettings {
  OnPolicySettings(const PresetSettings& settings, bool asynchronous, Additions additions = {});

  ParameterMirrors parameter_mirrors() const;  // empty unless equivariant

  bool asynchronous;
  int envs, steps, iterations;
  int actor_inputs, critic_inputs;
  NetworkPtr actor, critic;
  bool normalize;
  double initial_sigma;
  double gamma, lambda;
  int epochs, minibatches;
  double clip, value_weight, entropy_weight;
  double learning_rate, kl_target, max_gradient_norm;
  double final_rate_share;
  int decay_iterations;
  bool muon, rounds_products;
  bool symmetry;
  bool equivariant = false;
  std::vector<std::unique_ptr<Extension>> extensions;
  TaskMirrors mirrors;  // empty unless symmetry or an extension needs them

  // APPO's.
  int staged_rollouts = 1;
  double rho_limit = 1, trace_limit = 1, tau = 1;

 private:
  void read_equivariance(const PresetSettings& settings);
};

}  // namespace tandem::algos
