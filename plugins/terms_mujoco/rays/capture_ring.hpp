// A sensor's recent captures, which give it a rate, a latency and a stack of frames. Capture k is
// made at an episode's step k * period, and the first stands for those before it.
#pragma once

#include <algorithm>

#include "term_helpers.hpp"

namespace tandem::tasks {

class CaptureRing {
 public:
  // A capture is `floats` long.
  CaptureRing(const Setup& setup, size_t floats)
      : floats_(static_cast<int>(floats)),
        frames_(setup.integer("frames", 1, {1, 64})),
        gap_(setup.integer("frame_gap", 1, {1, 1000})) {
    const double dt = setup.robot().control_dt;
    const double seconds = setup.number("period_seconds", 0, {0, 1000 * dt});
    period_ = std::max(steps_in(setup, seconds), 1);
    if (seconds > 0 && std::abs(period_ * dt - seconds) > 1e-3 * dt) {
      setup.reject("period_seconds", "must be a whole number of control steps; round it");
    }
    if (frames_ == 1 && gap_ > 1) setup.warn("frame_gap", R"(has no effect with one of "frames")");
    const Bounds latency = setup.interval("latency_seconds", Numbers{0, 0}, {0, 1000 * dt});
    latency_ = {latency.low / dt, latency.high / dt};
    slots_ = (steps_in(setup, latency.high) + period_ - 1) / period_ + (frames_ - 1) * gap_ + 1;
    if (1.0 * slots_ * floats_ > 1 << 24 || 1.0 * frames_ * floats_ > 1 << 17) {
      setup.reject("frames",
                   "with the latency, they are too many to keep; use fewer, or fewer rays");
    }
    setup.publish("period_seconds", period_ * dt);
    setup.publish("stacked_frames", frames_);
    setup.publish("frame_gap", gap_);
  }

  int frames() const { return frames_; }
  // Of the state: the captures, then the episode's latency in steps.
  int width() const { return slots_ * floats_ + 1; }

  void reset(const Env& env, float* state) const {
    sdk::Random random = env.random();
    state[width() - 1] = static_cast<float>(
        std::round(env.randomisation_share() * random.uniform(latency_.low, latency_.high)));
  }
  // Where this step's capture goes; null if it has none.
  float* due(const Env& env, float* state) const {
    return env.episode_step() % period_ == 0 ? slot(state, env.episode_step() / period_) : nullptr;
  }
  // The frames that have arrived, from the oldest.
  const float* visible(const Env& env, float* state, int frame) const {
    const int newest =
        std::max(env.episode_step() - static_cast<int>(state[width() - 1]), 0) / period_;
    return slot(state, std::max(newest - (frames_ - 1 - frame) * gap_, 0));
  }

 private:
  float* slot(float* state, int capture) const {
    return state + ptrdiff_t{capture % slots_} * floats_;
  }

  int floats_, frames_, gap_;
  int period_ = 1, slots_ = 1;
  Bounds latency_;  // in control steps
};

}  // namespace tandem::tasks
