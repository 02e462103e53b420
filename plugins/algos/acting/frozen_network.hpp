// A normaliser and a network, copied out of LibTorch for acting and for export.
#pragma once

#include <vector>

#include "cpu/dense_kernel.hpp"
#include "tandem/abi/algorithm.h"

namespace tandem::algos {

// layers((x - mean) * scale)
struct FrozenNetwork {
  std::vector<float> mean, scale;
  std::vector<DenseLayer> layers;

  // For each row, where no layer or input is wider than `widest`.
  static int scratch_width(int widest) { return 3 * static_cast<int>(DenseLayer::padded(widest)); }
  size_t output_stride() const { return DenseLayer::padded(layers.back().outputs); }
  // The outputs for the range's observations: [range.count, output_stride], in the scratch memory.
  const float* run(const TandemActArgs& args) const;
};

}  // namespace tandem::algos
