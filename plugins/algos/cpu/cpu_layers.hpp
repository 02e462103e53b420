// The normalisations of layers.hpp as single differentiable operations, for float32 on the CPU.
#pragma once

#include "nn/layers.hpp"

namespace tandem::algos {

Tensor cpu_layer_norm_silu(const Tensor& x, const Tensor& gain, const Tensor& bias);
Tensor cpu_batch_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                      const RunningMoments& running, NormMode mode, bool then_relu);

}  // namespace tandem::algos
