#include "on_policy/on_policy_settings.hpp"

namespace tandem::algos {

OnPolicySettings::OnPolicySettings(const PresetSettings& settings, bool asynchronous,
                                   Additions additions)
    : asynchronous(asynchronous) {
  const TandemLearnerArgs& args = settings.args();
  const auto pick = [&](auto... defaults) { return settings.pick(defaults...); };

  if (asynchronous)
    settings.refuse_memory("appo, whose rollouts hold the hidden states of older policies");
  const sdk::Numbers hidden = settings.pick<sdk::Numbers>({512, 256, 128}, {128, 64}, {256, 128});
  actor_inputs = args.observation_width;
  critic_inputs = args.critic_observation_width;
  actor = read_actor(settings, hidden, additions.actor);
  critic = read_critic(settings, hidden);
  const bool has_memory = actor->sizes().hidden_width > 0;
  envs = args.envs > 0 ? args.envs : pick(asynchronous ? 2048 : 4096, has_memory ? 512 : 256, 512);
  iterations = asynchronous ? pick(1500, 160) : pick(1500, 180, 120);
  steps = settings.integer("steps", has_memory ? 24 : pick(24, 16, 12), {1, 1e5});
  normalize = settings.flag("normalize", pick(false, true));
  initial_sigma = settings.number("initial_sigma", pick(1.0, 0.5), {1e-6, 1e3});
  gamma = settings.number("gamma", pick(0.99, 0.95), sdk::kFraction);
  lambda = settings.number("lambda", pick(asynchronous ? 1 : 0.95, 0.9), sdk::kFraction);
  epochs = settings.integer("epochs", asynchronous ? 5 : pick(5, 3, 8), {1, 1000});
  minibatches = settings.integer("minibatches", 4, {1, 1e5});
  clip = settings.number("clip", 0.2, sdk::kPositive);
  value_weight = settings.number("value_weight", 1, sdk::kNotNegative);
  entropy_weight = settings.number("entropy_weight", pick(0.01, 0.005), sdk::kNotNegative);
  learning_rate = settings.number("learning_rate", pick(1e-3, asynchronous ? 1e-3 : 2e-3, 1e-3),
                                  sdk::kFraction);
  final_rate_share = settings.number("final_rate_share", 1, sdk::kFraction);
  decay_iterations = settings.integer("decay_iterations", iterations, {1, 1e9});
  muon = settings.text("optimizer", "adam", {"adam", "muon"}) == "muon";
  rounds_products = args.device->rounds_products != 0;
  kl_target = settings.number("kl_target", pick(0.01, 0.0), sdk::kNotNegative);
  max_gradient_norm = settings.number("max_gradient_norm", 1, sdk::kPositive);
  symmetry = settings.flag("symmetry", false);
  if (symmetry) mirrors = settings.mirrors("symmetry");
  if (additions.extension) extensions.push_back(std::move(additions.extension));
  for (const auto& [name, make] : ExtensionType::all()) {
    if (std::unique_ptr<Extension> extension = make(settings)) {
      if (extension->needs().mirror_images) mirrors = settings.mirrors("");
      extensions.push_back(std::move(extension));
    }
  }
  read_equivariance(settings);
  if (has_memory && envs < minibatches) {
    settings.reject(
        "minibatches",
        "with algorithm.memory, each needs an environment of its own; lower it, or raise envs");
  }
  if (static_cast<int64_t>(envs) * steps < int64_t{2} * minibatches) {
    settings.reject("minibatches", "needs two rows in each; lower it, or raise envs or steps");
  }
  if (!asynchronous) return;
  staged_rollouts = settings.integer("staged_rollouts", 3, {1, 64});
  rho_limit = settings.number("rho_limit", 1, sdk::kPositive);
  trace_limit = settings.number("trace_limit", 1, sdk::kPositive);
  tau = settings.number("tau", 1, {1e-12, 1});
}

void OnPolicySettings::read_equivariance(const PresetSettings& settings) {
  const auto needs_images = [](const auto& extension) { return extension->needs().mirror_images; };
  const bool is_allowed = symmetry && std::ranges::none_of(extensions, needs_images);
  equivariant = read_equivariant(settings, is_allowed, *actor, *critic);
}

ParameterMirrors OnPolicySettings::parameter_mirrors() const {
  if (!equivariant) return {};
  ParameterMirrors tied{
      actor->parameter_mirror(mirrors.observation, mirrors.action),
      critic->parameter_mirror(mirrors.critic_observation, sdk::Mirror::in_place({1}))};
  // The deviations follow the network's parameters.
  append_unsigned(tied.actor, mirrors.action);
  return tied;
}

}  // namespace tandem::algos
