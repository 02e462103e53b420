#include "off_policy/off_policy_math.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include <numbers>
#include <numeric>

#include "cpu/cpu_work.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

// The action, and its log_prob less a constant, as one operation on the CPU.
struct Squash : torch::autograd::Function<Squash> {
  using Context = torch::autograd::AutogradContext;

  static std::vector<Tensor> forward(Context* context, const Tensor& output, const Tensor& noise,
                                     double centre, double half_range) {
    const size_t rows = noise.size(0);
    const size_t width = noise.size(1);
    const size_t size = rows * width;
    const Tensor action = at::empty(noise.sizes());
    const Tensor saved = at::empty({3, noise.numel()});
    const Tensor log_prob = at::empty({noise.size(0)});
    const SquashedArrays arrays{size,
                                static_cast<float>(centre),
                                static_cast<float>(half_range),
                                floats(noise),
                                floats(action),
                                floats(saved),
                                floats(saved) + size,
                                floats(saved) + 2 * size};
    const float* heads = floats(output);
    for (size_t first = 0; first < size; first += width) {
      std::copy_n(heads + 2 * first, width, arrays.mean + first);
      std::copy_n(heads + 2 * first + width, width, arrays.spread + first);
    }
    squash(arrays);
    std::generate_n(floats(log_prob), rows, [cost = arrays.cost, width]() mutable {
      cost += width;
      return -std::accumulate(cost - width, cost, 0.0F);
    });
    context->save_for_backward({action, saved});
    context->saved_data["half_range"] = half_range;
    return {action, log_prob};
  }

  // With a = tanh(u): d a / d u = 1 - a^2, d log_prob / d u = 2 a, and log_prob also has the term
  // -log_sigma.
  static std::vector<Tensor> backward(Context* context, const std::vector<Tensor>& gradients) {
    const std::vector<Tensor> saved = context->get_saved_variables();
    const std::array given{gradients[0].contiguous(), gradients[1].contiguous()};
    const auto half_range = static_cast<float>(context->saved_data["half_range"].toDouble());
    const int64_t width = saved[0].size(1);
    const Tensor d_output = at::empty({saved[0].size(0), 2 * width});
    const float* action = floats(saved[0]);
    const float* spread = floats(saved[1]);
    const float* offset = spread + saved[0].numel();
    const float* d_action = floats(given[0]);
    const float* d_log_prob = floats(given[1]);
    float* d_heads = floats(d_output);
    for (int64_t row = 0, rows = saved[0].size(0); row < rows; ++row) {
      for (int64_t i = row * width; i < (row + 1) * width; ++i) {
        const float du =
            d_action[i] * (1 - action[i] * action[i]) + 2 * action[i] * d_log_prob[row];
        d_heads[row * width + i] = du;
        d_heads[(row + 1) * width + i] =
            (du * offset[i] - d_log_prob[row]) * half_range * (1 - spread[i] * spread[i]);
      }
    }
    return {d_output, {}, {}, {}};
  }
};

}  // namespace

Tensor tanh_log_jacobian(const Tensor& u) {
  return 2 * std::numbers::ln2 - 2 * (u + at::softplus(-2 * u));
}

SquashedSample sample_squashed(const Tensor& output, const Tensor& noise, sdk::Bounds log_sigma,
                               double log_scale) {
  const double half_range = (log_sigma.high - log_sigma.low) / 2;
  const double constant =
      static_cast<double>(noise.size(-1)) * std::log(2 * std::numbers::pi) / 2 + log_scale;
  if (is_cpu_float(output) && output.dim() == 2) {
    const std::vector<Tensor> sample = Squash::apply(output.contiguous(), noise.contiguous(),
                                                     log_sigma.low + half_range, half_range);
    return {sample[0], sample[1] - constant};
  }
  const std::vector<Tensor> heads = output.chunk(2, -1);
  const Tensor log_std = heads[1].tanh() * half_range + (log_sigma.low + half_range);
  const Tensor u = at::addcmul(heads[0], log_std.exp(), noise);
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
  if (!is_cpu_float(probs)) return project_with_torch(probs, reward, discount);
  const std::array inputs{probs.contiguous(), reward.contiguous(), discount.contiguous()};
  Tensor projected = at::empty(probs.sizes());
  const auto atoms = static_cast<int>(atoms_.size(0));
  const auto last = static_cast<float>(atoms - 1);
  const auto low = static_cast<float>(range_.low);
  const auto per_unit = static_cast<float>(last / (range_.high - range_.low));
  const int64_t rows = reward.numel();
  parallel_for(probs.numel() / (rows * atoms), [&](int64_t member) {
    const float* mass = floats(inputs[0]) + member * rows * atoms;
    const float* rewards = floats(inputs[1]);
    const float* discounts = floats(inputs[2]);
    float* bins = floats(projected) + member * rows * atoms;
    std::fill_n(bins, rows * atoms, 0);
    for (int64_t row = 0; row < rows; ++row, mass += atoms, bins += atoms) {
      const float start = (rewards[row] + (discounts[row] - 1) * low) * per_unit;
      for (int k = 0; k < atoms; ++k) {
        const float position =
            std::clamp(start + discounts[row] * static_cast<float>(k), 0.0F, last);
        const int below =
            position < last ? static_cast<int>(position) : atoms - 2;  // also for a NaN
        const float upper_mass = mass[k] * (position - static_cast<float>(below));
        bins[below] += mass[k] - upper_mass;
        bins[below + 1] += upper_mass;
      }
    }
  });
  return projected;
}

Tensor Support::project_with_torch(const Tensor& probs, const Tensor& reward,
                                   const Tensor& discount) const {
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
  if (is_cpu_float(steps) && steps.dim() == 0) {
    const double angle = std::numbers::pi * std::min(*floats(steps) / length, 1.0);
    return at::scalar_tensor(std::lerp(last, first, (1 + std::cos(angle)) / 2));
  }
  const Tensor angle = (steps * (std::numbers::pi / length)).clamp_max_(std::numbers::pi);
  return angle.cos_().mul_((first - last) / 2).add_((first + last) / 2);
}

}  // namespace tandem::algos
