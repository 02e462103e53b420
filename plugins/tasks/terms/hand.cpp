// Terms for a hand that turns an object.
#include <algorithm>

#include "frame.hpp"

namespace tandem::tasks {
namespace {

// `value(pose before, pose now)` of the frame over the last control step. Unlike a velocity at the
// step's end, it cannot be earned by shaking.
template <class Value>
Term over_step(const Setup& setup, Value value) {
  constexpr int kWidth = 7;
  const Frame frame(setup);
  const auto remember = [=](const Env& env) {
    std::copy_n(frame.position(env), kWidth, env.state(kWidth));
  };
  const auto run = [=](const Env& env) {
    std::array<double, kWidth> before{};
    std::copy_n(env.state(kWidth), kWidth, before.begin());
    *env.output() = static_cast<float>(value(before.data(), frame.position(env)));
    remember(env);
  };
  return {
      .width = 1, .state_width = kWidth, .run = for_each_env(run), .reset = for_each_env(remember)};
}

Term spin(const Setup& setup) {
  const double most = setup.number("most", 1000, sdk::kPositive);
  return over_step(setup,
                   [=, dt = setup.robot().control_dt](const double* before, const double* now) {
                     return std::clamp(turn_between(before + 3, now + 3)[2] / dt, -most, most);
                   });
}

Term speed(const Setup& setup) {
  return over_step(setup, [dt = setup.robot().control_dt](const double* before, const double* now) {
    return std::sqrt(squared_distance(before, now)) / dt;
  });
}

}  // namespace

MakersByKind hand_terms() { return {{"reward", {{"spin", spin}, {"speed", speed}}}}; }

}  // namespace tandem::tasks
