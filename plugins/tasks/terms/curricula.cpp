// Terms that change the task as training goes on.
#include <algorithm>
#include <utility>

#include "host.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

void scale_penalties(const TandemTermCall& call, double factor) {
  const std::span weights(call.reward_weights, call.reward_count);
  if (call.step == 0 && factor > 0 && *std::min_element(weights.begin(), weights.end()) >= 0) {
    warn("task.curricula: no reward has a negative weight, so there is no penalty to scale");
  }
  for (double& weight : weights) {
    if (weight < 0) weight *= factor;
  }
}

// Scales the penalties by start * exp(g), at most 1. Each step, g rises by `rate` if the mean
// episode length is above the interval "seconds", and falls by it if below.
Term penalty_by_survival(const Setup& setup) {
  const double start = setup.number("start", 0.5, {0.01, 1});
  const Bounds seconds = setup.interval("seconds", Numbers{3, 15}, sdk::kNotNegative);
  const double rate = setup.number("rate", 0.001, sdk::kFraction);
  const double control_dt = setup.robot().control_dt;
  enum State { kEpisodes, kEpisodeSteps, kStateWidth };
  enum Shared { kLogGain, kMeanSeconds, kLastStep, kSharedWidth };

  const auto count = [](const Env& env) {
    if (env.end() != TANDEM_END_TERMINATED && env.end() != TANDEM_END_TRUNCATED) return;
    env.state(kStateWidth)[kEpisodes] += 1;
    env.state(kStateWidth)[kEpisodeSteps] += static_cast<float>(env.episode_step());
  };
  const auto merge = [=](const TandemTermCall& call) {
    double episodes = 0;
    double steps = 0;
    for (int env = 0; env < call.range.count; ++env) {
      float* state = Env(call, env).state(kStateWidth);
      episodes += std::exchange(state[kEpisodes], 0);
      steps += std::exchange(state[kEpisodeSteps], 0);
    }
    // An exponential moving average over about envs / 4 episodes.
    double& mean = call.shared[kMeanSeconds];
    if (episodes > 0)
      mean +=
          std::min(1.0, 4 * episodes / call.range.count) * (steps / episodes * control_dt - mean);
    const auto now = static_cast<double>(call.step);
    const double elapsed = now - std::exchange(call.shared[kLastStep], now);
    const int direction = mean > seconds.high ? 1 : mean < seconds.low ? -1 : 0;
    double& log_gain = call.shared[kLogGain];
    log_gain = std::clamp(log_gain + direction * rate * elapsed, 0.0, std::log(1 / start));
    scale_penalties(call, call.evaluating != 0 ? 1 : start * std::exp(log_gain));
  };
  return {.state_width = kStateWidth,
          .shared_width = kSharedWidth,
          .run = for_each_env(count),
          .merge = merge};
}

// Scales the penalties by a factor that rises linearly from `start` to 1.
Term penalty_ramp(const Setup& setup) {
  const double start = setup.number("start", 0.5, sdk::kFraction);
  const int steps = setup.integer("steps", kRequired, {1});
  return {.merge = [=](const TandemTermCall& call) {
    const double progress = std::min(1.0, static_cast<double>(call.step) / steps);
    scale_penalties(call, call.evaluating != 0 ? 1 : start + (1 - start) * progress);
  }};
}

}  // namespace

Makers curricula() {
  return {{"penalty_ramp", penalty_ramp}, {"penalty_by_survival", penalty_by_survival}};
}

}  // namespace tandem::tasks
