#include "ppo_settings.hpp"

#include <string_view>

#include "tandem/sdk/settings.hpp"

namespace tandem::algos {
namespace {

constexpr size_t kMostHiddenLayers = 16;
constexpr double kWidestLayer = 16384;

std::vector<int> read_widths(const sdk::Settings& settings, const char* key,
                             const sdk::Numbers& fallback, int inputs, int outputs) {
  std::vector<int> widths = settings.integers(key, fallback, {1, kWidestLayer});
  if (widths.size() > kMostHiddenLayers) {
    settings.reject(key,
                    "has more than the limit of " + std::to_string(kMostHiddenLayers) + " layers");
  }
  widths.insert(widths.begin(), inputs);
  widths.push_back(outputs);
  return widths;
}

}  // namespace

PpoSettings::PpoSettings(const TandemLearnerArgs& args) {
  const sdk::Settings settings(args.settings);
  const bool reference = std::string_view(args.preset) == "reference";
  const auto pick = [reference](auto published, auto tuned) {
    return reference ? published : tuned;
  };

  envs = args.envs > 0 ? args.envs : pick(4096, 256);
  iterations = pick(1500, 160);
  steps = settings.integer("steps", pick(24, 16), {1, 1e5});
  const sdk::Numbers hidden = pick(sdk::Numbers{512, 256, 128}, sdk::Numbers{128, 64});
  actor_widths =
      read_widths(settings, "actor_hidden", hidden, args.observation_width, args.action_width);
  critic_widths = read_widths(settings, "critic_hidden", hidden, args.critic_observation_width, 1);
  normalize = settings.flag("normalize", pick(false, true));
  initial_sigma = settings.number("initial_sigma", pick(1.0, 0.5), {1e-6, 1e3});
  gamma = settings.number("gamma", pick(0.99, 0.95), sdk::kFraction);
  lambda = settings.number("lambda", pick(0.95, 0.9), sdk::kFraction);
  epochs = settings.integer("epochs", 5, {1, 1000});
  minibatches = settings.integer("minibatches", 4, {1, 1e5});
  clip = settings.number("clip", 0.2, sdk::kPositive);
  value_weight = settings.number("value_weight", 1, sdk::kNotNegative);
  entropy_weight = settings.number("entropy_weight", pick(0.01, 0.005), sdk::kNotNegative);
  learning_rate = settings.number("learning_rate", 1e-3, sdk::kFraction);
  kl_target = settings.number("kl_target", pick(0.01, 0.0), sdk::kNotNegative);
  max_gradient_norm = settings.number("max_gradient_norm", 1, sdk::kPositive);

  if (static_cast<int64_t>(envs) * steps < int64_t{2} * minibatches) {
    settings.reject("minibatches", "needs two rows in each; lower it, or raise envs or steps");
  }
}

}  // namespace tandem::algos
