#include "network.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

namespace tandem::algos {

Normalizer::Normalizer(int width, bool enabled, at::Device device)
    : enabled_(enabled),
      device_(device),
      count_(at::zeros({}, at::kDouble)),
      mean_(at::zeros({width}, at::kDouble)),
      variance_(at::ones({width}, at::kDouble)) {}

Tensor Normalizer::scale() const {
  if (!enabled_) return at::ones(mean_.sizes());
  return (variance_.sqrt() + 0.01).reciprocal().to(at::kFloat);
}

Tensor Normalizer::operator()(const Tensor& rows) const {
  return (rows - mean().to(device_)).mul_(scale().to(device_));
}

void Normalizer::absorb(const Tensor& rows, const Peers& peers) {
  if (!enabled_) return;
  const Moments batch = moments(rows, peers);
  count_ += batch.count;
  const double w = batch.count / count_.item<double>();
  const Tensor shift = batch.mean - mean_;
  mean_ += w * shift;
  variance_.copy_((1 - w) * variance_ + w * batch.variance + w * (1 - w) * shift.square());
}

void Normalizer::list(const std::string& name, NamedTensors& tensors) const {
  // A disabled one has its own names, so weights never load into a run that would scale
  // differently.
  const std::string prefix = name + (enabled_ ? "/normalizer/" : "/no_normalizer/");
  tensors.emplace_back(prefix + "count", count_);
  tensors.emplace_back(prefix + "mean", mean_);
  tensors.emplace_back(prefix + "variance", variance_);
}

Mlp::Mlp(std::vector<int> widths, const std::vector<float>& extra, sdk::Random random,
         at::Device device)
    : widths_(std::move(widths)) {
  // LibTorch's default distribution, drawn here so that every device starts from the same weights.
  std::vector<float> values;
  for (size_t layer = 0; layer + 1 < widths_.size(); ++layer) {
    const int64_t outputs = widths_[layer + 1];
    const double bound = 1 / std::sqrt(widths_[layer]);
    for (const int64_t size : {outputs * widths_[layer], outputs}) {
      sizes_.push_back(size);
      std::generate_n(std::back_inserter(values), size,
                      [&] { return static_cast<float>(random.uniform(-bound, bound)); });
    }
  }
  sizes_.push_back(std::ssize(extra));
  values.insert(values.end(), extra.begin(), extra.end());
  parameters_ = at::tensor(values, at::kFloat).to(device).requires_grad_();
}

double Mlp::parameter_count(const std::vector<int>& widths) {
  double count = 0;
  for (size_t i = 0; i + 1 < widths.size(); ++i) count += (widths[i] + 1.0) * widths[i + 1];
  return count;
}

std::vector<Tensor> Mlp::parts(const Tensor& flat) const {
  std::vector<Tensor> parts = flat.split_with_sizes(sizes_);
  for (size_t layer = 0; layer + 1 < widths_.size(); ++layer) {
    parts[2 * layer] = parts[2 * layer].view({widths_[layer + 1], widths_[layer]});
  }
  return parts;
}

Mlp::Output Mlp::operator()(const Tensor& input) const {
  const std::vector<Tensor> part = parts(parameters_);
  Tensor x = input;
  for (size_t i = 0; i + 1 < part.size(); i += 2) {
    // In place, ELU's gradient comes from its result and needs no second exponential.
    if (i > 0) at::elu_(x);
    x = at::linear(x, part[i], part[i + 1]);
  }
  return {x, part.back()};
}

FrozenNetwork Mlp::freeze(const Normalizer& normalizer) const {
  FrozenNetwork network{to_vector(normalizer.mean()), to_vector(normalizer.scale()), {}};
  const std::vector<Tensor> part = parts(parameters_.detach().cpu());
  for (size_t layer = 0; layer + 1 < widths_.size(); ++layer) {
    const size_t outputs = widths_[layer + 1];
    const auto padding = static_cast<int64_t>(DenseLayer::padded(outputs) - outputs);
    network.layers.push_back(
        {.inputs = static_cast<size_t>(widths_[layer]),
         .outputs = outputs,
         .weight = to_vector(at::constant_pad_nd(part[2 * layer].t(), {0, padding})),
         .bias = to_vector(at::constant_pad_nd(part[2 * layer + 1], {0, padding})),
         .elu = layer + 2 < widths_.size()});
  }
  return network;
}

void Mlp::list(const std::string& name, NamedTensors& tensors) const {
  const std::vector<Tensor> part = parts(parameters_.detach());
  // The depth is part of the name, so a shallower network cannot load a deeper one's first layers.
  const std::string depth = "_of_" + std::to_string(widths_.size() - 1);
  for (size_t i = 0; i + 1 < part.size(); ++i) {
    std::string key = name;
    key += "/layer_" + std::to_string(i / 2 + 1) + depth + (i % 2 == 0 ? "/weight" : "/bias");
    tensors.emplace_back(key, part[i]);
  }
  if (part.back().numel() > 0) tensors.emplace_back(name + "/extra", part.back());
}

Adam::Adam(Tensor parameters)
    : parameters_(std::move(parameters)),
      first_moment_(at::zeros_like(parameters_)),
      second_moment_(at::zeros_like(parameters_)),
      steps_(at::zeros({}, first_moment_.options())) {}

void Adam::step(const Tensor& rate, double max_norm, const Peers& peers) {
  const at::NoGradGuard no_gradients;
  const Tensor gradient = std::exchange(parameters_.mutable_grad(), {});
  peers.average(gradient);
  gradient.mul_((max_norm / (gradient.norm() + 1e-6)).clamp_max_(1));
  steps_ += 1;
  at::_fused_adam_({parameters_}, {gradient}, {first_moment_}, {second_moment_}, {}, {steps_}, rate,
                   0.9, 0.999, /*weight_decay=*/0, 1e-8, /*amsgrad=*/false, /*maximize=*/false);
}

void Adam::list(const std::string& name, NamedTensors& tensors) const {
  tensors.emplace_back(name + "/adam/first_moment", first_moment_);
  tensors.emplace_back(name + "/adam/second_moment", second_moment_);
  tensors.emplace_back(name + "/adam/steps", steps_);
}

}  // namespace tandem::algos
