#include "common/parameters.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/hypot.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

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

void Parameters::list(const std::string& name, NamedTensors& tensors) const {
  const std::vector<Tensor> part = parts(flat_.detach());
  for (size_t i = 0; i < part.size(); ++i)
    tensors.emplace_back(name + "/" + names_[i], part[i], growths_[i]);
}

Adam::Adam(Tensor parameters, AdamOptions options)
    : parameters_(std::move(parameters)),
      first_moment_(at::zeros_like(parameters_)),
      second_moment_(at::zeros_like(parameters_)),
      steps_(at::zeros({}, first_moment_.options())),
      options_(options) {}

void Adam::step(std::initializer_list<Adam*> optimizers, const Tensor& rate, double max_norm) {
  const at::NoGradGuard no_gradients;
  Tensor norm;
  for (const Adam* adam : optimizers) {
    const Tensor& gradient = adam->gradient();
    if (max_norm > 0) norm = norm.defined() ? at::hypot(norm, gradient.norm()) : gradient.norm();
  }
  for (Adam* adam : optimizers) {
    const Tensor gradient = std::exchange(adam->parameters_.mutable_grad(), {});
    if (max_norm > 0) gradient.mul_((max_norm / (norm + 1e-6)).clamp_max_(1));
    adam->steps_ += 1;
    at::_fused_adamw_({adam->parameters_}, {gradient}, {adam->first_moment_},
                      {adam->second_moment_}, {}, {adam->steps_}, rate, 0.9, adam->options_.beta2,
                      adam->options_.weight_decay, 1e-8,
                      /*amsgrad=*/false, /*maximize=*/false);
  }
}

void Adam::list(const std::string& name, NamedTensors& tensors) const {
  tensors.emplace_back(name + "/adam/first_moment", first_moment_);
  tensors.emplace_back(name + "/adam/second_moment", second_moment_);
  tensors.emplace_back(name + "/adam/steps", steps_);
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
