// A linear layer's weight in the layouts of the block kernels, and its gradient.
#pragma once

#include <algorithm>
#include <utility>

#include "cpu/block_kernels.hpp"

namespace tandem::algos {

// Hands out consecutive offsets. An ensemble stores each parameter for all its members together.
struct Offsets {
  size_t claim(size_t size) { return std::exchange(total, total + members * size) + member * size; }

  size_t members = 1, member = 0, total = 0;
};

// For each of some chunks of rows, the sums of the parameters' gradients.
class GradientChunks {
 public:
  void prepare(size_t chunks, size_t size) {
    used_ = chunks;
    while (sums_.size() < chunks) sums_.emplace_back(size);
  }
  float* at(size_t chunk, size_t offset) { return &sums_[chunk][offset]; }
  // Writes the total over the chunks, and clears them.
  void take(size_t offset, size_t size, float* total) {
    std::fill_n(total, size, 0);
    for (size_t chunk = 0; chunk < used_; ++chunk) {
      float* sums = at(chunk, offset);
      for (size_t i = 0; i < size; ++i) total[i] += std::exchange(sums[i], 0.0F);
    }
  }

 private:
  std::vector<AlignedFloats> sums_;
  size_t used_ = 0;
};

struct PackedLinear {
  PackedLinear(size_t inputs, size_t outputs, Offsets& parameters, Offsets& gradients)
      : inputs(inputs),
        outputs(outputs),
        flat_weight(parameters.claim(outputs * inputs)),
        d_weight(gradients.claim(stride_for(outputs) * stride_for(inputs))),
        weight(inputs * stride_for(outputs)) {}

  void pack(const BlockKernels& kernels, const float* flat, bool for_input_gradient) {
    kernels.pack(flat + flat_weight, inputs, 1, outputs, inputs, weight.data());
    if (!for_input_gradient) return;
    transposed.resize(outputs * stride_for(inputs));
    kernels.pack(flat + flat_weight, outputs, inputs, inputs, 1, transposed.data());
  }
  void take_gradient(GradientChunks& chunks, float* flat) const {
    for (size_t row = 0; row < outputs; ++row)
      chunks.take(d_weight + row * stride_for(inputs), inputs, flat + flat_weight + row * inputs);
  }

  size_t inputs, outputs;
  size_t flat_weight, d_weight;  // offsets in the parameters, and in a chunk's gradient
  AlignedFloats weight, transposed;
};

}  // namespace tandem::algos
