// Terms that change the task as training goes on.
#include <algorithm>

#include "terms.hpp"

namespace tandem::tasks {
namespace {

Term penalty_ramp(const Setup& setup) {
  const double start = setup.number("start", 0.5, sdk::kFraction);
  const int steps = setup.integer("steps", kRequired, {1});
  return {.merge = [=](const TandemTermCall& call) {
    const double progress = std::min(1.0, static_cast<double>(call.step) / steps);
    for (double& weight : std::span(call.reward_weights, call.reward_count)) {
      if (weight < 0) weight *= start + (1 - start) * progress;
    }
  }};
}

}  // namespace

Makers curricula() { return {{"penalty_ramp", penalty_ramp}}; }

}  // namespace tandem::tasks
