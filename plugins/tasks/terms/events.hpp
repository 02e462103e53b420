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

// The body that the setting "body" names; by default the base.
int selected_body(const Setup& setup);

}  // namespace tandem::tasks
