// Filling a learner's tensors from those of another run, which may be smaller.
#pragma once

#include "common/tensors.hpp"

namespace tandem::algos {

// Loads the `policy` so that it acts as the stored one did: weights from new inputs and from new
// hidden units are zero. Loads the rest of `weights` only if all of it fits. The policy has
// `inputs`.
void warm_start_tensors(const NamedTensors& policy, const NamedTensors& weights, int inputs,
                        const TandemWarmStartArgs& args);

}  // namespace tandem::algos
