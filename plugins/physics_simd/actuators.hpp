// Actuators, with their transmissions and dynamics.
#pragma once

#include "mechanism.hpp"

namespace tandem::simd {

// Call after add_tendons.
void add_actuators(const mjModel& m, Mechanism& mechanism);

}  // namespace tandem::simd
