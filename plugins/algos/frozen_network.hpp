// A normaliser and a network, copied out of LibTorch for acting and for export.
#pragma once

#include <vector>

#include "dense_kernel.hpp"

namespace tandem::algos {

// layers((x - mean) * scale)
struct FrozenNetwork {
  std::vector<float> mean, scale;
  std::vector<DenseLayer> layers;
};

}  // namespace tandem::algos
