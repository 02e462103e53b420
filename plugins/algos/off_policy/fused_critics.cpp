#include "off_policy/fused_critics.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include "cpu/cpu_work.hpp"
#include "cpu/fused_passes.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

// `values` [M, B], as a function of `rows` [B, width] whose derivatives are `slopes` [M, B, width].
struct Linearized : torch::autograd::Function<Linearized> {
  using Context = torch::autograd::AutogradContext;

  static Tensor forward(Context* context, const Tensor& /*rows*/, const Tensor& values,
                        const Tensor& slopes) {
    context->save_for_backward({slopes});
    return values.clone();
  }

  static std::vector<Tensor> backward(Context* context, const std::vector<Tensor>& gradients) {
    const Tensor slopes = context->get_saved_variables()[0];
    const Tensor weights = gradients[0].unsqueeze(-1);
    Tensor d_rows = slopes[0] * weights[0];
    for (int64_t m = 1; m < slopes.size(0); ++m) d_rows.addcmul_(slopes[m], weights[m]);
    return {d_rows, {}, {}};
  }
};

}  // namespace

Tensor fused_probs(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                   const Support& support) {
  const int64_t atoms = support.atoms().size(0);
  Tensor all = at::empty({std::ssize(critics), rows.size(0), atoms});
  visit_outputs(critics, flat, rows, [&, to = floats(all)](const FusedNetwork::Block& block) {
    for (size_t i = 0; i < block.count; ++i) {
      float* logits = block.values + i * block.stride;
      softmax_row(logits, atoms);
      std::copy_n(logits, atoms, to + (block.first + i) * atoms);
    }
  });
  return all;
}

// d loss / d logits = (softmax(logits) - target) / B
Tensor fused_cross_entropy(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                           const Tensor& target, float weight) {
  const size_t atoms = target.size(-1);
  const size_t target_rows = target.numel() / atoms;
  weight /= static_cast<float>(rows.size(0));
  const Tensor log_likelihoods = at::empty({std::ssize(critics), rows.size(0)});
  const auto loss = [&, targets = floats(target),
                     results = floats(log_likelihoods)](const FusedNetwork::Block& block) {
    for (size_t i = 0; i < block.count; ++i) {
      float* row = block.values + i * block.stride;
      const float* wanted = targets + (block.first + i) % target_rows * atoms;
      results[block.first + i] = softmax_row(row, atoms, wanted);
      for (size_t k = 0; k < atoms; ++k) row[k] = (row[k] - wanted[k]) * weight;
    }
  };
  flat.mutable_grad() = at::empty_like(flat);
  fused_gradients(critics, flat, rows, std::ref(loss), flat.grad(), {});
  return log_likelihoods.sum() * -weight;
}

// With Q = sum(p z), d Q / d logits = p (z - Q).
Tensor fused_values(const FusedMembers& critics, const Tensor& flat, const Tensor& rows,
                    const Support& support) {
  const size_t atoms = support.atoms().size(0);
  const Tensor values = at::empty({std::ssize(critics), rows.size(0)});
  const Tensor slopes = at::empty({std::ssize(critics), rows.size(0), rows.size(1)});
  const auto loss = [&, z = floats(support.atoms()),
                     results = floats(values)](const FusedNetwork::Block& block) {
    for (size_t i = 0; i < block.count; ++i) {
      float* row = block.values + i * block.stride;
      softmax_row(row, atoms);
      const float value = results[block.first + i] = dot_product(row, z, atoms);
      for (size_t k = 0; k < atoms; ++k) row[k] *= z[k] - value;
    }
  };
  fused_gradients(critics, flat, rows, std::ref(loss), {}, slopes);
  return Linearized::apply(rows, values, slopes);
}

}  // namespace tandem::algos
