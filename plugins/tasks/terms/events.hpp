// What the events share.
#pragma once

#include <array>

#include "terms.hpp"

namespace tandem::tasks {

inline const Numbers kZero{0, 0};
inline const Numbers kOne{1, 1};

inline double draw(sdk::Random& random, Bounds range) {
  return random.uniform(range.low, range.high);
}

inline std::array<Bounds, 3> axis_ranges(const Setup& setup) {
  return {setup.interval("x", kZero), setup.interval("y", kZero), setup.interval("z", kZero)};
}

// The bodies that the setting "body" matches; by default the base of the "entity".
std::vector<int> selected_bodies(const Setup& setup);

}  // namespace tandem::tasks
