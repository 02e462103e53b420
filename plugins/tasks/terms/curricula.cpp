// Terms that change the task as training goes on.
#include <algorithm>
#include <utility>

#include "terms.hpp"
#include "warning.hpp"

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

// Penalties grow while episodes last long, and shrink while they are short.
Term penalty_by_survival(const Setup& setup) {
  const double start = setup.number("start", 0.5, {0.01, 1});
  const Bounds seconds = setup.interval("seconds", Numbers{3, 15}, sdk::kNotNegative);
  const double rate = setup.number("rate", 0.001, sdk::kFraction);
  const double control_dt = setup.robot().control_dt;
  enum State { kEnded, kEndedSteps, kStateWidth };
  enum Shared { kGrowth, kMeanSeconds, kLastStep, kSharedWidth };

  const auto count = [](const Env& env) {
    if (env.end() != TANDEM_END_TERMINATED && env.end() != TANDEM_END_TRUNCATED) return;
    env.state(kStateWidth)[kEnded] += 1;
    env.state(kStateWidth)[kEndedSteps] += static_cast<float>(env.episode_step());
  };
  const auto merge = [=](const TandemTermCall& call) {
    double ended = 0;
    double steps = 0;
    for (int env = 0; env < call.range.count; ++env) {
      float* state = Env(call, env).state(kStateWidth);
      ended += std::exchange(state[kEnded], 0);
      steps += std::exchange(state[kEndedSteps], 0);
    }
    // The mean follows about as many episodes as a quarter of the environments.
    double& mean = call.shared[kMeanSeconds];
    if (ended > 0)
      mean += std::min(1.0, 4 * ended / call.range.count) * (steps / ended * control_dt - mean);
    const auto now = static_cast<double>(call.step);
    const double elapsed = now - std::exchange(call.shared[kLastStep], now);
    const int direction = mean > seconds.high ? 1 : mean < seconds.low ? -1 : 0;
    double& growth = call.shared[kGrowth];  // the logarithm of the factor over `start`
    growth = std::clamp(growth + direction * rate * elapsed, 0.0, std::log(1 / start));
    scale_penalties(call, call.evaluating != 0 ? 1 : start * std::exp(growth));
  };
  return {.state_width = kStateWidth,
          .shared_width = kSharedWidth,
          .run = for_each_env(count),
          .merge = merge};
}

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
