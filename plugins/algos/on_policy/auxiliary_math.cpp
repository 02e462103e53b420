#include "on_policy/auxiliary_math.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linear.h>

namespace tandem::algos {

Tensor style_reward(const Tensor& discriminated) {
  return (1 - (discriminated - 1).square() / 4).clamp_min(0);
}

Tensor discriminator_loss(const Tensor& of_examples, const Tensor& of_policy) {
  return ((of_examples - 1).square().mean() + (of_policy + 1).square().mean()) / 2;
}

// The backward pass is written out, so that a penalty on it needs only first derivatives.
std::pair<Tensor, Tensor> relu_mlp_with_gradient(const std::vector<Tensor>& parts,
                                                 const Tensor& rows) {
  std::vector<Tensor> slopes;
  Tensor x = at::linear(rows, parts[0], parts[1]);
  for (size_t i = 2; i < parts.size(); i += 2) {
    x = x.relu();
    slopes.push_back(x.detach().sign());
    x = at::linear(x, parts[i], parts[i + 1]);
  }
  Tensor gradient = parts.end()[-2].expand({rows.size(0), -1});
  for (size_t layer = slopes.size(); layer-- > 0;)
    gradient = (gradient * slopes[layer]).mm(parts[2 * layer]);
  return {x, gradient};
}

Tensor sinkhorn(const Tensor& scores) {
  constexpr double kTemperature = 0.05;
  constexpr int kIterations = 3;
  Tensor assignment = (scores.detach().to(at::kFloat) / kTemperature).exp();
  for (int i = 0; i < kIterations; ++i) {
    assignment /= assignment.sum(0, true);
    assignment /= assignment.sum(1, true);
  }
  return assignment;
}

Tensor swapped_assignment_loss(const Tensor& source_scores, const Tensor& target_scores) {
  constexpr double kTemperature = 3;
  return -0.5 * (sinkhorn(source_scores) * (target_scores / kTemperature).log_softmax(1) +
                 sinkhorn(target_scores) * (source_scores / kTemperature).log_softmax(1))
                    .mean();
}

}  // namespace tandem::algos
