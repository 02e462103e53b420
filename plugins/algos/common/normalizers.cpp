#include "common/normalizers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "common/mirrors.hpp"

namespace tandem::algos {

Normalizer::Normalizer(int width, bool enabled, at::Device device)
    : enabled_(enabled),
      device_(device),
      count_(at::zeros({width}, at::kDouble)),
      mean_(at::zeros({width}, at::kDouble)),
      variance_(at::ones({width}, at::kDouble)) {}

Tensor Normalizer::scale() const {
  if (!enabled_) return at::ones(mean_.sizes());
  return (variance_.sqrt() + 0.01).reciprocal().to(at::kFloat);
}

Tensor Normalizer::operator()(const Tensor& rows) const {
  if (!enabled_) return rows;
  return (rows - mean().to(device_)).mul_(scale().to(device_));
}

// The parallel variance update of Chan et al., with w = batch count / total count.
void Normalizer::update(const Tensor& rows, const Peers& peers, const sdk::Mirror& mirror) {
  if (!enabled_) return;
  Moments batch = moments(rows, peers);
  if (!mirror.empty()) {
    const SignedPermutation image(mirror, at::kCPU);
    const Tensor other_mean = image(batch.mean);
    batch = {2 * batch.count, (batch.mean + other_mean) / 2,
             (batch.variance + image(batch.variance).abs()) / 2 +
                 ((batch.mean - other_mean) / 2).square()};
  }
  count_ += batch.count;
  const Tensor w = at::full_like(count_, batch.count) / count_;
  const Tensor shift = batch.mean - mean_;
  mean_ += w * shift;
  variance_.copy_((1 - w) * variance_ + w * batch.variance + w * (1 - w) * shift.square());
}

void Normalizer::list(const std::string& name, NamedTensors& tensors) const {
  // A disabled normaliser has different tensor names, so weights cannot load into a run that scales
  // its inputs differently.
  const std::string prefix = name + (enabled_ ? "/normalizer/" : "/no_normalizer/");
  const Growth growth{Growth::kInputs};
  tensors.emplace_back(prefix + "count", count_, growth);
  tensors.emplace_back(prefix + "mean", mean_, growth);
  tensors.emplace_back(prefix + "variance", variance_, growth);
}

RewardScale::RewardScale(int envs, double gamma, double limit)
    : gamma_(gamma),
      limit_(limit),
      returns_(at::zeros({envs})),
      max_abs_return_(at::zeros({})),
      moments_(1, true, at::kCPU) {}

void RewardScale::observe(const Tensor& reward, const Tensor& end, const Peers& peers) {
  const std::vector<float> rewards = to_vector(reward);
  const std::vector<float> ends = to_vector(end);
  std::vector<float> seen(rewards.size());
  for (size_t i = 0; i < seen.size(); ++i) {
    float& running = returns_.data_ptr<float>()[i % returns_.numel()];
    const auto carried =
        static_cast<float>(ends[i] == float{TANDEM_END_NONE} ? gamma_ * running : 0);
    seen[i] = running = carried + rewards[i];
  }
  const Tensor returns = at::tensor(seen, at::kFloat);
  moments_.update(returns.unsqueeze(1), peers);
  max_abs_return_.clamp_min_(peers.largest(returns.abs().max().item<float>()));
}

double RewardScale::divisor() const {
  return std::max(std::sqrt(moments_.variance().item<double>() + 1e-8),
                  max_abs_return_.item<double>() / limit_);
}

void RewardScale::list(TandemPart part, NamedTensors& tensors) const {
  moments_.list("return", tensors);
  tensors.emplace_back("return/largest", max_abs_return_);
  if (part == TANDEM_PART_ALL) tensors.emplace_back("return/running", returns_);
}

}  // namespace tandem::algos
