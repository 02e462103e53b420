// What the events that draw physical parameters share.
#pragma once

#include "events.hpp"

namespace tandem::tasks {

// Parameters that share one draw: value = value * scale + weight * add.
struct Randomisation {
  struct Target {
    int column;
    double weight = 1;
  };
  std::vector<Target> targets{};
  Bounds scale{1, 1};
  Bounds add{0, 0};

  bool only_scales() const {
    return (scale.low != 1 || scale.high != 1) && add.low == 0 && add.high == 0;
  }
};

// Interval arithmetic on the range that each parameter can take, for checks at set-up.
void widen_ranges(const Setup& setup, const Randomisation& randomisation);
// An event that draws them at each reset. The curriculum's share blends the old value into the new.
Term randomise(const Setup& setup, const std::vector<Randomisation>& randomisations);

}  // namespace tandem::tasks
