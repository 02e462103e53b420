// A network layer on the CPU: no allocation, no threads, and the widest instructions
// that the machine has. A row's result does not depend on the rows beside it.
#pragma once

#include <cstddef>
#include <vector>

namespace tandem::algos {

inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr float kRmsEpsilon = 1e-6F;

enum class Activation { kNone, kElu, kRelu, kNormSilu /* LayerNorm, then SiLU */ };

struct DenseLayer {
  // Outputs are padded with zeros to a multiple of this, which suits every instruction set.
  static constexpr size_t kPadding = 16;
  static constexpr size_t padded(size_t width) {
    return (width + kPadding - 1) / kPadding * kPadding;
  }

  size_t inputs = 0, outputs = 0;
  std::vector<float> weight;  // [inputs, padded(outputs)]
  std::vector<float> bias;    // [padded(outputs)]
  Activation activation = Activation::kNone;
  std::vector<float> norm_gain{}, norm_bias{};  // [outputs], for kNormSilu
};

// `input` is [rows, input_stride] and `output` is [rows, padded(outputs)].
void apply_layer(const DenseLayer& layer, const float* input, size_t input_stride, size_t rows,
                 float* output);

}  // namespace tandem::algos
