#include "dense_kernel.hpp"

#include "norm_kernels.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, DenseLayer::kPadding>;
using Floats = hn::Vec<Tag>;

HWY_INLINE void finish(const DenseLayer& layer, Floats sum, float* output) {
  const Tag tag;
  const Floats zero = hn::Zero(tag);
  if (layer.activation == Activation::kRelu) sum = hn::Max(sum, zero);
  if (layer.activation == Activation::kElu) {
    const Floats negative = hn::Max(hn::Min(sum, zero), hn::Set(tag, -30));
    sum = hn::IfThenElse(hn::Lt(sum, zero), hn::Expm1(tag, negative), sum);
  }
  hn::StoreU(sum, tag, output);
}

// Four rows share each load of the weights. Past the last row, that row is computed again.
void apply(const DenseLayer& layer, const float* input, size_t input_stride, size_t rows,
           float* output) {
  const Tag tag;
  const size_t width = DenseLayer::padded(layer.outputs);
  for (size_t column = 0; column < width; column += hn::Lanes(tag)) {
    for (size_t r0 = 0; r0 < rows; r0 += 4) {
      const size_t r1 = HWY_MIN(r0 + 1, rows - 1);
      const size_t r2 = HWY_MIN(r0 + 2, rows - 1);
      const size_t r3 = HWY_MIN(r0 + 3, rows - 1);
      Floats sum0 = hn::LoadU(tag, &layer.bias[column]);
      Floats sum1 = sum0;
      Floats sum2 = sum0;
      Floats sum3 = sum0;
      for (size_t i = 0; i < layer.inputs; ++i) {
        const Floats weights = hn::LoadU(tag, &layer.weight[i * width + column]);
        sum0 = hn::MulAdd(hn::Set(tag, input[r0 * input_stride + i]), weights, sum0);
        sum1 = hn::MulAdd(hn::Set(tag, input[r1 * input_stride + i]), weights, sum1);
        sum2 = hn::MulAdd(hn::Set(tag, input[r2 * input_stride + i]), weights, sum2);
        sum3 = hn::MulAdd(hn::Set(tag, input[r3 * input_stride + i]), weights, sum3);
      }
      finish(layer, sum0, output + r0 * width + column);
      finish(layer, sum1, output + r1 * width + column);
      finish(layer, sum2, output + r2 * width + column);
      finish(layer, sum3, output + r3 * width + column);
    }
  }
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
