#include "off_policy/off_policy_settings.hpp"

namespace tandem::algos {

// Collecting and learning take about equally long on one core each.
OffPolicySettings tuned_for_cpu(const CpuTuning& own) {
  constexpr int kCycles = 16;
  return {.envs = 128,
          .steps = 2,
          .cycles = kCycles,
          .iterations = own.iterations,
          .updates = own.updates,
          .batch_rows = 256,
          .actor_period = 2,
          .replay_steps = 384,
          .warmup_steps = 16,
          .return_steps = 2,
          .gamma = 0.95,
          .tau = own.tau,
          .atoms = 101,
          .support = {-5, 5},
          .learning_rate = own.learning_rate,
          .actor_rate_share = own.actor_rate_share,
          .final_rate_share = 0.1,
          .decay_updates = own.decay_iterations * kCycles * own.updates,
          .weight_decay = own.weight_decay,
          .clipped_double_q = false,
          .normalize_reward = true};
}

// With a GPU, physics is the bottleneck, so the step count stays similar and the batches grow.
OffPolicySettings resized_for_gpu(OffPolicySettings settings, const GpuTuning& own) {
  settings.envs = 512;
  settings.steps = 1;
  settings.cycles = 32;
  settings.iterations = own.iterations;
  settings.batch_rows = own.batch_rows;
  settings.replay_steps = 128;
  settings.warmup_steps = 8;
  settings.decay_updates = own.decay_iterations * settings.cycles * settings.updates;
  return settings;
}

OffPolicySettings OffPolicySettings::read(const PresetSettings& settings) const {
  const TandemLearnerArgs& args = settings.args();
  settings.refuse_memory("an off-policy algorithm, which draws single steps from replay");
  OffPolicySettings chosen = *this;
  if (args.envs > 0) chosen.envs = args.envs;
  chosen.steps = settings.integer("steps", steps, {1, 1e5});
  chosen.cycles = settings.integer("cycles", cycles, {1, 1e5});
  chosen.updates = settings.integer("updates", updates, {1, 1e4});
  chosen.batch_rows = settings.integer("batch_rows", batch_rows, {2, 1e7});
  chosen.actor_period = settings.integer("actor_period", actor_period, {1, 1e4});
  chosen.replay_steps = settings.integer("replay_steps", replay_steps, {1, 1e8});
  chosen.warmup_steps = settings.integer("warmup_steps", warmup_steps, {0, 1e8});
  chosen.return_steps = settings.integer("return_steps", return_steps, {1, 1000});
  chosen.gamma = settings.number("gamma", gamma, sdk::kFraction);
  chosen.tau = settings.number("tau", tau, {1e-12, 1});
  chosen.atoms = settings.integer("atoms", atoms, {2, kMaxLayerWidth});
  chosen.support =
      settings.interval("support", sdk::Numbers{support.low, support.high}, {-1e9, 1e9});
  if (chosen.support.high - chosen.support.low < 1e-6) {
    settings.reject("support", "is a single value; write [lowest return, highest return]");
  }
  chosen.learning_rate = settings.number("learning_rate", learning_rate, sdk::kFraction);
  chosen.actor_rate_share = settings.number("actor_rate_share", actor_rate_share, {0, 100});
  chosen.final_rate_share = settings.number("final_rate_share", final_rate_share, sdk::kFraction);
  chosen.decay_updates = settings.integer("decay_updates", decay_updates, {1});
  chosen.muon = settings.text("optimizer", "adam", {"adam", "muon"}) == "muon";
  chosen.rounds_products = args.device->rounds_products != 0;
  chosen.weight_decay = settings.number("weight_decay", weight_decay, sdk::kNotNegative);
  chosen.max_gradient_norm =
      settings.number("max_gradient_norm", max_gradient_norm, sdk::kNotNegative);
  chosen.clipped_double_q = settings.flag("clipped_double_q", clipped_double_q);
  chosen.normalize_reward = settings.flag("normalize_reward", normalize_reward);
  const sdk::Numbers scale =
      settings.numbers("action_scale", sdk::Numbers(args.action_width, action_scale.front()),
                       args.action_width, {1e-6, 1e6});
  chosen.action_scale.assign(scale.begin(), scale.end());
  if (settings.flag("symmetry", false)) {
    chosen.mirrors = settings.mirrors("symmetry");
    if (chosen.batch_rows % 2 != 0) {
      settings.reject("batch_rows", "half of them are mirror images; give an even number");
    }
  }
  return chosen;
}

}  // namespace tandem::algos
