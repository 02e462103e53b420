#include "acting/policies.hpp"

#include <algorithm>

#include "tandem/sdk/random.hpp"

namespace tandem::algos {

void NetworkPolicy::infer(const TandemInferArgs& args) const {
  const at::Device device(args.device->runtime_device);
  if (!on_device_) on_device_ = network_.upload(device);
  const Tensor hidden = network_.hidden_width > 0 ? borrow(args.hidden, device) : Tensor();
  borrow(args.output, device).copy_(on_device_(borrow(args.observation, device), hidden));
}

template <class Act>
void NetworkPolicy::for_each_output(const TandemActArgs& args, Act act, const float* raw) const {
  const size_t hidden_width = network_.hidden_width;
  size_t stride = network_.outputs + hidden_width;
  const float* output = nullptr;
  if (args.inferred == nullptr) {
    const CpuRows rows = network_.run(args, raw);
    output = rows.values;
    stride = rows.stride;
  } else {
    output = args.inferred + args.range.first * stride;
    for (int i = 0; i < args.range.count; ++i) {
      std::copy_n(output + i * stride + network_.outputs, hidden_width,
                  args.state + (args.range.first + i) * hidden_width);
    }
  }
  for (int i = 0; i < args.range.count; ++i) {
    const size_t env = args.range.first + i;
    sdk::Random random(args.random_key, env, args.step);
    act(env, output + i * stride, random);
  }
}

GaussianPolicy::GaussianPolicy(FrozenNetwork mean, std::vector<float> sigma)
    : NetworkPolicy(std::move(mean)), sigma_(std::move(sigma)) {
  for (const float deviation : sigma_) {
    log_prob_at_mean_ -= std::log(deviation * std::sqrt(2 * std::numbers::pi_v<float>));
  }
}

void GaussianPolicy::act_on(const float* raw, const TandemActArgs& args) const {
  const size_t actions = sigma_.size();
  const auto sample = [&](size_t env, const float* mean, sdk::Random& random) {
    float* action = args.action + env * actions;
    float* extra = args.extra + env * (actions + 1);
    float log_prob = log_prob_at_mean_;
    for (size_t i = 0; i < actions; ++i) {
      const float noise = args.explore != 0 ? random.normal() : 0;
      action[i] = mean[i] + sigma_[i] * noise;
      extra[i] = mean[i];
      log_prob -= noise * noise / 2;
    }
    extra[actions] = log_prob;
  };
  for_each_output(args, sample, raw);
}

SquashedPolicy::SquashedPolicy(FrozenNetwork network, std::vector<float> scale,
                               sdk::Bounds log_sigma, int max_noise_repeat)
    : NetworkPolicy(std::move(network)), scale_(std::move(scale)), log_sigma_(log_sigma) {
  double cumulative = 0;
  for (int steps = 1; steps <= max_noise_repeat; ++steps) {
    hold_cdf_.push_back(cumulative += 1.0 / steps / steps);
  }
}

void SquashedPolicy::act(const TandemActArgs& args) const {
  const size_t actions = scale_.size();
  for_each_output(args, [&](size_t env, const float* output, sdk::Random& random) {
    float* noise = args.state + env * (actions + 1);
    float& steps_left = noise[actions];
    if (steps_left == 0 || args.episode_step[env] == 0) {
      const double drawn = random.uniform(0, hold_cdf_.back());
      steps_left = static_cast<float>(
          1 + (std::lower_bound(hold_cdf_.begin(), hold_cdf_.end(), drawn) - hold_cdf_.begin()));
      std::generate_n(noise, actions, [&] { return random.normal(); });
    }
    steps_left -= 1;
    for (size_t i = 0; i < actions; ++i) {
      const double fraction = (std::tanh(output[actions + i]) + 1) / 2;
      const double sigma = std::exp(log_sigma_.low + fraction * (log_sigma_.high - log_sigma_.low));
      const auto offset = static_cast<float>(args.explore != 0 ? sigma * noise[i] : 0);
      args.action[env * actions + i] = scale_[i] * std::tanh(output[i] + offset);
    }
  });
}

void NoisyPolicy::act(const TandemActArgs& args) const {
  const size_t actions = scale_.size();
  for_each_output(args, [&](size_t env, const float* output, sdk::Random& random) {
    float& deviation = args.state[env];
    if (args.episode_step[env] == 0) {
      deviation = static_cast<float>(random.uniform(deviation_.low, deviation_.high));
    }
    for (size_t i = 0; i < actions; ++i) {
      const float offset = args.explore != 0 ? deviation * random.normal() : 0;
      args.action[env * actions + i] =
          scale_[i] * std::clamp(std::tanh(output[i]) + offset, -1.0F, 1.0F);
    }
  });
}

}  // namespace tandem::algos
