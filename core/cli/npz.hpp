// Writing trajectories as NumPy's .npz.
#pragma once

#include "experiment/trajectories.hpp"

namespace tandem::cli {

// Atomically. `control_dt` becomes an array of its own.
void write_npz(const fs::path& file, const Trajectories& trajectories, double control_dt);

}  // namespace tandem::cli
