// Actuators, with their transmissions and dynamics.
#pragma once

#include "mechanism.hpp"

namespace tandem::simd {

// Call after add_tendons.
void add_actuators(const mjModel& m, Mechanism& mechanism);
// Gives the servos their torque-speed curves.
void add_motors(const TandemBatchArgs& args, Mechanism& mechanism);

}  // namespace tandem::simd
