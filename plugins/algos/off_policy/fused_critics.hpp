// The losses of twin categorical critics on the CPU, with their derivatives written out. They equal
// those of off_policy_math.hpp. `flat` is the critics' parameters. B rows, K atoms.
#pragma once

#include "cpu/fused_network.hpp"
#include "off_policy/off_policy_math.hpp"

namespace tandem::algos {

// [2, B, K]: the softmax of the logits.
Tensor fused_probs(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                   const Support& support);
// Returns weight * cross_entropy(logits, target), and sets the gradient of `flat`.
Tensor fused_cross_entropy(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                           const Tensor& target, float weight = 1);
// [2, B]: the expected values, which are differentiable by the rows.
Tensor fused_values(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                    const Support& support);

}  // namespace tandem::algos
