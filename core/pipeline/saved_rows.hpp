// The saved state of some environments, cut from or joined to that of all. So a checkpoint does not
// depend on how many ranks stepped them, apart from the engine's own state, which cannot be cut.
#pragma once

#include "cluster/roles.hpp"
#include "host/archive.hpp"

namespace tandem {

// It lacks the engine's state unless exactly these environments were saved together.
Archive slice_rows(const Archive& whole, const EnvSlice& slice, int envs);

// Call it for each share in order.
void append_rows(Archive& whole, const Archive& part, const EnvSlice& slice, int envs);

}  // namespace tandem
