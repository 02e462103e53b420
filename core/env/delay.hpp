// Delay of an action's controls, or of an observation's values.
#pragma once

#include <cmath>

#include "env/table.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem {

// The delay is sampled for each episode. A fractional delay lies between two past values.
// `value(i)` is a reference to an environment's i-th value.
class DelayLine {
 public:
  // It has no rows if the delay is zero.
  DelayLine(sdk::Bounds steps, int width, int envs)
      : steps_(steps), width_(width), state_(is_active() ? envs : 0, state_width(steps, width)) {}
  static int state_width(sdk::Bounds steps, int width) {
    return steps.high > 0 ? 1 + (static_cast<int>(steps.high) + 2) * width : 0;
  }

  bool is_active() const { return steps_.high > 0; }
  // Each row has the delay in steps, then past values, newest first.
  Table<double>& state() { return state_; }
  const Table<double>& state() const { return state_; }

  // Samples `share` of the delay, and fills the history with the episode's first values.
  template <class Value>
  void reset(int env, sdk::Random random, double share, Value value) {
    *state_[env] = share * random.uniform(steps_.low, steps_.high);
    for (int i = 1; i < state_.width(); ++i) state_[env][i] = value((i - 1) % width_);
  }
  // Records the values, and replaces them with the delayed ones, interpolated linearly.
  template <class Value>
  void delay(int env, Value value) {
    const double steps = record(env, value);
    const double* newer = past(env, static_cast<int>(steps));
    for (int i = 0; i < width_; ++i) {
      value(i) = static_cast<std::decay_t<decltype(value(i))>>(
          std::lerp(newer[i], newer[width_ + i], steps - std::floor(steps)));
    }
  }
  // Returns the environment's delay in steps.
  template <class Value>
  double record(int env, Value value) {
    double* history = state_[env] + 1;
    std::shift_right(history, state_[env + 1], width_);
    for (int i = 0; i < width_; ++i) history[i] = value(i);
    return std::min(*state_[env], steps_.high);
  }
  // The values of so many steps ago, up to one more than the delay.
  const double* past(int env, int steps) const {
    return state_[env] + 1 + ptrdiff_t{steps} * width_;
  }

 private:
  sdk::Bounds steps_;
  int width_;
  Table<double> state_;
};

}  // namespace tandem
