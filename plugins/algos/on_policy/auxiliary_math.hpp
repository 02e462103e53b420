// The formulas of AMP and HIM. B rows, K prototypes.
#pragma once

#include "common/tensors.hpp"

namespace tandem::algos {

// max(0, 1 - (D - 1)^2 / 4)
Tensor style_reward(const Tensor& discriminated);
// mean((D(clips) - 1)^2) / 2 + mean((D(policy) + 1)^2) / 2
Tensor discriminator_loss(const Tensor& of_examples, const Tensor& of_policy);
// The output [B, 1] of an MLP with ReLU, and its gradient by the rows. Both are differentiable by
// `parts`, which are each layer's weight and bias.
std::pair<Tensor, Tensor> relu_mlp_with_gradient(const std::vector<Tensor>& parts,
                                                 const Tensor& rows);

// Soft assignments [B, K] of rows to prototypes, by Sinkhorn and Knopp's iteration on their scores.
// Each row sums to 1, and each prototype gets about as many rows. There is no gradient.
Tensor sinkhorn(const Tensor& scores);
// Each view's scores must predict the other's assignments (Caron et al., arXiv 2006.09882).
Tensor swapped_assignment_loss(const Tensor& source_scores, const Tensor& target_scores);

}  // namespace tandem::algos
