// Rewards for in-hand rotation of an object.
#include <algorithm>

#include "frame.hpp"

namespace tandem::tasks {
namespace {

// `value(previous pose, current pose)` of the frame, one control step apart. A finite difference
// averages over the step, so a policy cannot exploit it by vibrating, as it can a sampled velocity.
template <class Value>
Term finite_difference_term(const Setup& setup, Value value) {
  constexpr int kWidth = 7;
  const Frame frame(setup);
  const auto store_pose = [=](const Env& env) {
    std::copy_n(frame.position(env), kWidth, env.state(kWidth));
  };
  const auto run = [=](const Env& env) {
    std::array<double, kWidth> previous{};
    std::copy_n(env.state(kWidth), kWidth, previous.begin());
    *env.output() = static_cast<float>(value(previous.data(), frame.position(env)));
    store_pose(env);
  };
  return {.width = 1,
          .state_width = kWidth,
          .run = for_each_env(run),
          .reset = for_each_env(store_pose)};
}

Term spin(const Setup& setup) {
  const double max_rate = setup.number("most", 1000, sdk::kPositive);
  return finite_difference_term(
      setup, [=, dt = setup.robot().control_dt](const double* previous, const double* current) {
        return std::clamp(rotation_error(previous + 3, current + 3)[2] / dt, -max_rate, max_rate);
      });
}

Term speed(const Setup& setup) {
  return finite_difference_term(
      setup, [dt = setup.robot().control_dt](const double* previous, const double* current) {
        return std::sqrt(squared_distance(previous, current)) / dt;
      });
}

}  // namespace

MakersByKind hand_terms() { return {{"reward", {{"spin", spin}, {"speed", speed}}}}; }

}  // namespace tandem::tasks
