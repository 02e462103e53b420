#include "cpu/dense_kernel.hpp"

#include "cpu/norm_kernels.hpp"

// Highway compiles this file once for each instruction set, by including it again.
// Scalable vectors (SVE, RVV) have no size at compile time, so they cannot be array elements.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, DenseLayer::kPadding>;
using Floats = hn::Vec<Tag>;

// result = activation(bias + left * right). The last three have rows of `width`, which is padded.
struct Product {
  const float* left;
  size_t rows, inner, row_stride;
  const float* right;
  const float* bias;
  size_t width;
  Activation activation;
  float* result;
};

HWY_INLINE Floats activate(Activation activation, Floats sum) {
  const Tag tag;
  const Floats zero = hn::Zero(tag);
  if (activation == Activation::kRelu) return hn::Max(sum, zero);
  if (activation != Activation::kElu) return sum;
  const Floats negative = hn::Max(hn::Min(sum, zero), hn::Set(tag, -30));
  return hn::IfThenElse(hn::Lt(sum, zero), hn::Expm1(tag, negative), sum);
}

// A tile of 6 rows by 2 vectors keeps the FMA units busy and fits in 16 registers.
constexpr size_t kTileRows = 6;

// A partial tile repeats its last row.
template <size_t kVectors>
HWY_INLINE void multiply_tile(const Product& p, size_t first_row, size_t column) {
  const Tag tag;
  const size_t lanes = hn::Lanes(tag);
  const float* left[kTileRows];
  Floats sums[kTileRows * kVectors];
#pragma GCC unroll 12
  for (size_t i = 0; i < kTileRows * kVectors; ++i) {
    const size_t row = HWY_MIN(first_row + i / kVectors, p.rows - 1);
    left[i / kVectors] = p.left + row * p.row_stride;
    sums[i] = hn::LoadU(tag, p.bias + column + i % kVectors * lanes);
  }
  for (size_t k = 0; k < p.inner; ++k) {
#pragma GCC unroll 12
    for (size_t i = 0; i < kTileRows * kVectors; ++i) {
      const Floats right = hn::LoadU(tag, p.right + k * p.width + column + i % kVectors * lanes);
      sums[i] = hn::MulAdd(hn::Set(tag, left[i / kVectors][k]), right, sums[i]);
    }
  }
#pragma GCC unroll 12
  for (size_t i = 0; i < kTileRows * kVectors; ++i) {
    const size_t row = HWY_MIN(first_row + i / kVectors, p.rows - 1);
    hn::StoreU(sums[i], tag, p.result + row * p.width + column + i % kVectors * lanes);
  }
}

void multiply(const Product p) {
  const Tag tag;
  const size_t lanes = hn::Lanes(tag);
  for (size_t column = 0; column < p.width; column += 2 * lanes) {
    for (size_t row = 0; row < p.rows; row += kTileRows) {
      if (column + lanes < p.width) {
        multiply_tile<2>(p, row, column);
      } else {
        multiply_tile<1>(p, row, column);
      }
    }
  }
  for (size_t i = 0; p.activation != Activation::kNone && i < p.rows * p.width; i += lanes) {
    hn::StoreU(activate(p.activation, hn::LoadU(tag, p.result + i)), tag, p.result + i);
  }
}

void apply(const DenseLayer& layer, const float* input, size_t input_stride, size_t rows,
           float* output) {
  multiply({input, rows, layer.inputs, input_stride, layer.weight.data(), layer.bias.data(),
            DenseLayer::padded(layer.outputs), layer.activation, output});
}

}  // namespace tandem::algos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::algos {

HWY_EXPORT(apply);

void apply_layer(const DenseLayer& layer, const float* input, size_t input_stride, size_t rows,
                 float* output) {
  HWY_DYNAMIC_DISPATCH(apply)(layer, input, input_stride, rows, output);
  for (size_t row = 0; layer.activation == Activation::kNormSilu && row < rows; ++row) {
    float* values = output + row * DenseLayer::padded(layer.outputs);
    norm_silu_forward({1, layer.outputs, layer.norm_gain.data(), layer.norm_bias.data()}, values,
                      values);
  }
}

}  // namespace tandem::algos
#endif
