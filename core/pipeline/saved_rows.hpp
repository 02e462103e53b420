// Slicing and concatenating saved environment state, so that a checkpoint does not depend on the
// number of collectors. The engine's internal state is the exception: it cannot be sliced.
#pragma once

#include "cluster/roles.hpp"
#include "host/archive.hpp"

namespace tandem {

// It lacks the engine's state unless exactly these environments were saved together.
Archive slice_rows(const Archive& whole, const EnvSlice& slice, int envs);

// Call it for each slice in order.
void append_rows(Archive& whole, const Archive& part, const EnvSlice& slice, int envs);

}  // namespace tandem
