// Detects model features that this engine does not simulate, so that none is silently ignored.
#pragma once

#include <mujoco/mujoco.h>

#include <string>

namespace tandem::simd {

// Describes the first unsupported feature. Empty if there is none.
std::string find_unsupported(const mjModel& m);

}  // namespace tandem::simd
