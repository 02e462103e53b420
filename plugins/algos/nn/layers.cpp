#include "nn/layers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/baddbmm.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/stack.h>

namespace tandem::algos {

Tensor batched_linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Tensor each = x.expand({weight.size(0), -1, -1});
  return bias.defined() ? at::baddbmm(bias, each, weight.mT()) : at::bmm(each, weight.mT());
}

Tensor layer_norm_silu(const Tensor& x, const Tensor& gain, const Tensor& bias) {
  return at::silu(at::addcmul(bias, at::layer_norm(x, {x.size(-1)}, {}, {}, kNormEpsilon), gain));
}

Tensor batch_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                  const RunningMoments& running, NormMode mode, bool then_relu) {
  std::vector<Tensor> members = x.unbind();
  for (int64_t m = 0; m < x.size(0); ++m) {
    members[m] = at::batch_norm(members[m], gain[m][0], bias[m][0], running.mean[m][0],
                                running.variance[m][0], mode == NormMode::kBatch, running.momentum,
                                kNormEpsilon, false);
  }
  const Tensor y = at::stack(members);
  return then_relu ? y.relu_() : y;
}

}  // namespace tandem::algos
