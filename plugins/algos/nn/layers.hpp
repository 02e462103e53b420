// Layers for an ensemble of M networks. Activations are [M, B, width]. Normalisation gains and all
// biases are [M, 1, width].
#pragma once

#include "common/tensors.hpp"
#include "cpu/dense_kernel.hpp"

namespace tandem::algos {

// One batched product. `weight` is [M, outputs, inputs]. `x` may be [1, B, inputs], for all M, and
// `bias` may be undefined.
Tensor batched_linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

// SiLU(LayerNorm(x)). One network may leave out the first axis.
Tensor layer_norm_silu(const Tensor& x, const Tensor& gain, const Tensor& bias);

// Batch normalisation's running statistics, each [M, 1, width].
struct RunningMoments {
  Tensor mean, variance;
  float momentum = 0.01F;  // a batch's weight in them
};
enum class NormMode {
  kRunning,  // by the running statistics
  kBatch     // by the batch's statistics, which also update the running ones
};
Tensor batch_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                  const RunningMoments& running, NormMode mode, bool then_relu);

}  // namespace tandem::algos
