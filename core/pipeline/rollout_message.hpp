// A rollout as the bytes that a collector sends. Within an episode, a step's next observations are
// the following step's own, so they are sent once.
#pragma once

#include "cluster/roles.hpp"
#include "pipeline/columns.hpp"

namespace tandem {

// `rollout` is [steps, envs], in host memory.
std::string pack_rollout(const Columns& rollout, int64_t steps, int64_t envs);

// Fills the slice's environments of `rollout`, which is [steps, envs].
void unpack_rollout(std::string_view bytes, const Columns& rollout, int64_t steps, int64_t envs,
                    const EnvSlice& slice);

}  // namespace tandem
