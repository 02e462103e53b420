// Delay of an action's controls, or of an observation's values.
#pragma once

#include <cmath>

#include "env/table.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem {

// The delay is sampled for each episode. A fractional delay interpolates linearly between two past
// values. `value(i)` is a reference to an environment's i-th value.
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

  // Samples the delay, and fills the history with the episode's first values.
  template <class Value>
  void reset(int env, sdk::Random random, Value value) {
    *state_[env] = random.uniform(steps_.low, steps_.high);
    for (int i = 1; i < state_.width(); ++i) state_[env][i] = value((i - 1) % width_);
  }
  // Records the values, and replaces them with the delayed ones.
  template <class Value>
  void delay(int env, Value value) {
    const double steps = std::min(*state_[env], steps_.high);
    double* history = state_[env] + 1;
    std::shift_right(history, state_[env + 1], width_);
    const double* newer = history + static_cast<ptrdiff_t>(steps) * width_;
    for (int i = 0; i < width_; ++i) {
      history[i] = value(i);
      value(i) = static_cast<std::decay_t<decltype(value(i))>>(
          std::lerp(newer[i], newer[width_ + i], steps - std::floor(steps)));
    }
  }
  // Writes the newest values back.
  template <class Value>
  void undelay(int env, Value value) const {
    for (int i = 0; i < width_; ++i) value(i) = state_[env][1 + i];
  }

 private:
  sdk::Bounds steps_;
  int width_;
  Table<double> state_;
};

}  // namespace tandem
