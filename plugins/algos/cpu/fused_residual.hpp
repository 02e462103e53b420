// FlashSAC's residual network for the CPU's fused update. Batch normalisation joins all rows, so
// they go through one layer at a time.
#pragma once

#include "cpu/fused_network.hpp"
#include "nn/residual_network.hpp"

namespace tandem::algos {

class FusedResidual {
 public:
  // Always in float32: batch normalisation magnifies the rounding of bfloat16 products.
  explicit FusedResidual(const ResidualShape& shape);

  // Begins a batch. Its first pass runs the network, and later passes reuse the activations. Any
  // `others` [B, inputs] count in the batch's statistics, and have no outputs.
  const FusedMembers& begin(const Tensor& statistics, NormMode mode, const Tensor& others = {});

 private:
  FusedMembers members_;
  Tensor others_;
};

}  // namespace tandem::algos
