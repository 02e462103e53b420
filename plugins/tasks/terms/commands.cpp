// Terms that say what the robot should do.
#include <algorithm>
#include <array>

#include "terms.hpp"

namespace tandem::tasks {
namespace {

Term velocity(const Setup& setup) {
  const std::array ranges{setup.interval("x", kRequired), setup.interval("y", kRequired),
                          setup.interval("yaw", kRequired)};
  const double seconds = setup.number("resample_seconds", 0, {0, kMaxSeconds});
  const int period = seconds > 0 ? std::max(steps_in(setup, seconds), 1) : 0;
  const double standing = setup.number("standing_fraction", 0, sdk::kFraction);
  setup.publish("low", Numbers{ranges[0].low, ranges[1].low, ranges[2].low});
  setup.publish("high", Numbers{ranges[0].high, ranges[1].high, ranges[2].high});

  const auto draw = [=](const Env& env) {
    sdk::Random random = env.random();
    const bool stands = random.uniform() < standing;
    for (int i = 0; i < 3; ++i) {
      env.output()[i] =
          stands ? 0 : static_cast<float>(random.uniform(ranges[i].low, ranges[i].high));
    }
  };
  const auto draw_when_due = [=](const Env& env) {
    if (period > 0 && env.episode_step() % period == 0) draw(env);
  };
  return {.width = 3,
          .reset = for_each_env(draw),
          .mirror = Mirror::in_place({1, -1, -1}),
          .resample = for_each_env(draw_when_due)};
}

// The phase, in cycles. It is computed from the episode's time, so rounding does not build up.
Term gait_clock(const Setup& setup) {
  const double frequency = setup.number("frequency", kRequired, sdk::kPositive);
  const bool random_start = setup.flag("random_start", true);
  const double cycles_per_step = frequency * setup.robot().control_dt;
  setup.publish("frequency", frequency);

  const auto tick = [=](const Env& env) {
    const double cycles = *env.state(1) + cycles_per_step * env.episode_step();
    *env.output() = static_cast<float>(cycles - std::floor(cycles));
  };
  const auto restart = [=](const Env& env) {
    *env.state(1) = random_start ? static_cast<float>(env.random().uniform()) : 0;
    tick(env);
  };
  return {.width = 1, .state_width = 1, .run = for_each_env(tick), .reset = for_each_env(restart)};
}

}  // namespace

Makers commands() { return {{"velocity", velocity}, {"gait_clock", gait_clock}}; }

}  // namespace tandem::tasks
