#include "off_policy/off_policy_math.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <numbers>

namespace tandem::algos {

Tensor tanh_log_jacobian(const Tensor& u) {
  return 2 * std::numbers::ln2 - 2 * (u + at::softplus(-2 * u));
}

SquashedSample sample_squashed(const Tensor& output, const Tensor& noise, sdk::Bounds log_sigma,
                               double log_scale) {
  const std::vector<Tensor> heads = output.chunk(2, -1);
  const double half_range = (log_sigma.high - log_sigma.low) / 2;
  // LibTorch's tanh is vectorised only for compact tensors.
  const Tensor log_std = heads[1].contiguous().tanh() * half_range + (log_sigma.low + half_range);
  const Tensor u = at::addcmul(heads[0], log_std.exp(), noise);
  const double constant =
      static_cast<double>(noise.size(-1)) * std::log(2 * std::numbers::pi) / 2 + log_scale;
  return {u.tanh(),
          -constant - at::addcmul(log_std + tanh_log_jacobian(u), noise, noise, 0.5).sum(-1)};
}

Tensor smooth_action(const Tensor& action, const Tensor& noise, double deviation, double limit) {
  return (noise * deviation).clamp_(-limit, limit).add_(action).clamp_(-1, 1);
}

Support::Support(sdk::Bounds range, int atoms, at::Device device)
    : range_(range), atoms_(at::linspace(range.low, range.high, atoms).to(device)) {}

Tensor Support::mean(const Tensor& probs) const {
  const FullPrecision full;
  return probs.matmul(atoms_);
}

Tensor Support::min_by_mean(const Tensor& probs) const {
  const Tensor means = mean(probs).unsqueeze(-1);
  return at::where(means[0] <= means[1], probs[0], probs[1]);
}

Tensor Support::project(const Tensor& probs, const Tensor& reward, const Tensor& discount) const {
  const auto last = static_cast<double>(atoms_.size(0) - 1);
  const double per_unit = last / (range_.high - range_.low);
  const Tensor position = at::addcmul(((reward - range_.low) * per_unit).unsqueeze(1),
                                      (discount * per_unit).unsqueeze(1), atoms_)
                              .clamp_(0, last);
  // The lower index is at most K - 2, so that the upper neighbour exists. A NaN gets a valid index,
  // and propagates to the loss.
  const Tensor below = position.floor().nan_to_num_().clamp_max_(last - 1);
  const Tensor index = below.to(at::kLong).expand_as(probs);
  const Tensor upper_mass = probs * (position - below);
  Tensor projected = at::zeros_like(probs).scatter_add_(-1, index, probs - upper_mass);
  projected.slice(-1, 1).scatter_add_(-1, index, upper_mass);
  return projected;
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target) {
  return (logits.log_softmax(-1) * target).sum() / -logits.size(1);
}

Tensor combine_critics(const Tensor& values, bool clipped) {
  return clipped ? values.amin(0) : values.mean(0);
}

Temperature::Temperature(double initial, double target_entropy, AdamOptions options,
                         at::Device device)
    : target_entropy_(target_entropy),
      log_alpha_(at::full({1}, std::log(initial), at::device(device).dtype(at::kFloat))),
      optimizer_(log_alpha_, options) {}

void Temperature::step(const Tensor& entropy, const Tensor& rate, const Peers& peers) {
  // With loss = alpha * (entropy - target), d loss / d ln(alpha) equals the loss.
  log_alpha_.mutable_grad() = value() * (entropy - target_entropy_);
  peers.average({optimizer_.gradient()});
  optimizer_.step(rate, 0);
}

void Temperature::list(TandemPart part, NamedTensors& tensors) const {
  tensors.emplace_back("log_temperature", log_alpha_);
  if (part == TANDEM_PART_ALL) optimizer_.list("log_temperature", tensors);
}

Tensor cosine_schedule(const Tensor& steps, double first, double last, double length) {
  const Tensor angle = (steps * (std::numbers::pi / length)).clamp_max_(std::numbers::pi);
  return angle.cos_().mul_((first - last) / 2).add_((first + last) / 2);
}

}  // namespace tandem::algos
