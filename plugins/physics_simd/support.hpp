// What this engine refuses, so that it never simulates a model other than the file's.
#pragma once

#include <mujoco/mujoco.h>

#include <string>

namespace tandem::simd {

// The first thing in the model that the engine lacks, by name. Empty if there is none.
std::string find_unsupported(const mjModel& m);

}  // namespace tandem::simd
