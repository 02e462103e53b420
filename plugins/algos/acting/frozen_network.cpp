#include "acting/frozen_network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tandem::algos {
namespace {

void divide_by_rms(float* row, size_t width) {
  const float squares = std::inner_product(row, row + width, row, 0.0F);
  const float factor = 1 / std::sqrt(squares / static_cast<float>(width) + kRmsEpsilon);
  for (size_t i = 0; i < width; ++i) row[i] *= factor;
}

}  // namespace

const float* FrozenNetwork::run(const TandemActArgs& args) const {
  const size_t rows = args.range.count;
  size_t stride = mean.size();
  size_t widest = stride;
  for (const DenseLayer& layer : layers) widest = std::max(widest, layer.outputs);
  const size_t floats = rows * DenseLayer::padded(widest);
  float* input = args.scratch;
  float* output = input + floats;
  float* earlier_input = output + floats;

  const float* raw = args.observation + args.range.first * stride;
  for (size_t first = 0; first < rows * stride; first += stride) {
    for (size_t i = 0; i < stride; ++i) input[first + i] = (raw[first + i] - mean[i]) * scale[i];
  }
  for (const DenseLayer& layer : layers) {
    apply_layer(layer, input, stride, rows, output);
    stride = DenseLayer::padded(layer.outputs);
    if (layer.ends_block) {
      std::transform(output, output + rows * stride, earlier_input, output, std::plus());
    }
    for (size_t row = 0; layer.then_unit_rms && row < rows; ++row) {
      divide_by_rms(output + row * stride, layer.outputs);
    }
    std::swap(earlier_input, input);
    std::swap(input, output);
  }
  return input;
}

}  // namespace tandem::algos
