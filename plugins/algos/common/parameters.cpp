#include "common/parameters.hpp"

#include <ATen/ops/cat.h>

#include "cpu/cpu_work.hpp"
#include "tandem/sdk/error.hpp"

namespace tandem::algos {

Parameters::Parameters(const NamedTensors& initial, at::Device device) {
  std::vector<Tensor> values;
  for (const auto& [name, value, growth] : initial) {
    names_.push_back(name);
    growths_.push_back(growth);
    shapes_.push_back(value.sizes().vec());
    sizes_.push_back(value.numel());
    values.push_back(value.flatten());
  }
  flat_ = at::cat(values).to(device).requires_grad_();
}

std::vector<Tensor> Parameters::parts(const Tensor& flat) const {
  std::vector<Tensor> parts = flat.split_with_sizes(sizes_);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (shapes_[i].size() != 1) parts[i] = parts[i].view(shapes_[i]);
  }
  return parts;
}

std::vector<Tensor> Parameters::hidden_matrices() const {
  std::vector<Tensor> weights = parts(flat_.detach());
  std::erase_if(weights, [](const Tensor& part) {
    return part.dim() < 2 || (part.dim() == 3 && part.size(1) == 1);
  });
  std::vector<Tensor> matrices;
  for (size_t i = 0; i + 1 < weights.size(); ++i) {
    const Tensor members = weights[i].view({-1, weights[i].size(-2), weights[i].size(-1)});
    for (const Tensor& matrix : members.unbind()) matrices.push_back(matrix);
  }
  return matrices;
}

void Parameters::list(const std::string& name, NamedTensors& tensors) const {
  const std::vector<Tensor> part = parts(flat_.detach());
  for (size_t i = 0; i < part.size(); ++i)
    tensors.emplace_back(name + "/" + names_[i], part[i], growths_[i]);
}

void move_toward(const Tensor& target, const Tensor& flat, double tau) {
  if (!is_cpu_float(target)) {
    target.lerp_(flat.detach(), tau);
    return;
  }
  parallel_pieces(target.numel(), [to = floats(target), from = floats(flat),
                                   share = static_cast<float>(tau)](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) to[i] += share * (from[i] - to[i]);
  });
}

void require_finite(std::initializer_list<Tensor> weights) {
  for (const Tensor& flat : weights) {
    if (std::isfinite(flat.detach().sum().item<float>())) continue;
    throw sdk::Error(
        TANDEM_FAILED,
        "the weights are no longer finite; lower algorithm.learning_rate or the reward weights");
  }
}

}  // namespace tandem::algos
