// Muon's step direction (Jordan et al., 2024): the nearest semi-orthogonal matrix, approximately.
#pragma once

#include "common/tensors.hpp"

namespace tandem::algos {

// U S' V^T for a matrix U S V^T. Singular values above 0.002 of its norm become about 0.7 to 1.2.
Tensor orthogonalize(const Tensor& matrix);
// The same in place. With `bfloat16`, its products are in that format.
void orthogonalize_on_cpu(float* matrix, size_t rows, size_t columns, bool bfloat16);

}  // namespace tandem::algos
