// Equality constraints: joint and tendon equalities as coordinates, and connects and welds.
#pragma once

#include "mechanism.hpp"

namespace tandem::simd {

// Call after add_tendons.
void add_equalities(const mjModel& m, Mechanism& mechanism);

}  // namespace tandem::simd
