// The settings that the off-policy algorithms share. docs/algorithms.md explains each.
#pragma once

#include "common/adam.hpp"
#include "common/preset_settings.hpp"

namespace tandem::algos {

// Each algorithm states its defaults as one of these. The initialisers are the published values,
// unless an algorithm overrides them.
struct OffPolicySettings {
  int envs;
  int steps = 1, cycles = 1;
  int iterations;
  int updates, batch_rows, actor_period;
  int replay_steps, warmup_steps;
  int return_steps = 1;
  double gamma = 0.97;
  double tau;
  int atoms = 101;
  sdk::Bounds support;
  double learning_rate = 3e-4, actor_rate_share = 1, final_rate_share = 1;
  int decay_updates = 500000;
  double weight_decay = 0, max_gradient_norm = 0;
  bool clipped_double_q, normalize_reward;
  std::vector<float> action_scale{1};  // one for each action once read
  TaskMirrors mirrors{};
  bool muon = false, rounds_products = false;

  // These defaults, with what the user changed.
  OffPolicySettings read(const PresetSettings& settings) const;
  AdamOptions optimizer_options(double beta2 = 0.999) const {
    return {beta2, weight_decay, muon, rounds_products};
  }
  bool symmetry() const { return !mirrors.action.empty(); }
};

// The defaults for a few CPU cores that differ between the algorithms.
struct CpuTuning {
  int iterations, decay_iterations, updates;
  double tau, learning_rate, actor_rate_share, weight_decay;
};
OffPolicySettings tuned_for_cpu(const CpuTuning& own);

// The same for a GPU with about 16 CPU cores.
struct GpuTuning {
  int iterations, decay_iterations, batch_rows;
};
OffPolicySettings resized_for_gpu(OffPolicySettings settings, const GpuTuning& own);

}  // namespace tandem::algos
