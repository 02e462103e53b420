#include "gaussian_policy.hpp"

#include <algorithm>

#include "tandem/sdk/random.hpp"

namespace tandem::algos {

GaussianPolicy::GaussianPolicy(FrozenNetwork mean, std::vector<float> sigma)
    : network_(std::move(mean)), sigma_(std::move(sigma)) {
  for (const DenseLayer& layer : network_.layers) {
    widest_ = std::max({widest_, layer.inputs, DenseLayer::padded(layer.outputs)});
  }
  for (const float deviation : sigma_) {
    log_density_at_mean_ -= std::log(deviation * std::sqrt(2 * std::numbers::pi_v<float>));
  }
}

int GaussianPolicy::scratch_width(std::span<const int> widths) {
  return 2 * static_cast<int>(DenseLayer::padded(*std::max_element(widths.begin(), widths.end())));
}

const float* GaussianPolicy::means(const TandemActArgs& args) const {
  const size_t rows = args.range.count;
  size_t stride = network_.mean.size();
  float* input = args.scratch;
  float* output = args.scratch + rows * widest_;

  const float* raw = args.observation + args.range.first * stride;
  for (size_t first = 0; first < rows * stride; first += stride) {
    for (size_t i = 0; i < stride; ++i) {
      input[first + i] = (raw[first + i] - network_.mean[i]) * network_.scale[i];
    }
  }
  for (const DenseLayer& layer : network_.layers) {
    apply_layer(layer, input, stride, rows, output);
    stride = DenseLayer::padded(layer.outputs);
    std::swap(input, output);
  }
  return input;
}

void GaussianPolicy::act(const TandemActArgs& args) const {
  const size_t actions = sigma_.size();
  const float* mean = means(args);
  for (int env = args.range.first; env < args.range.first + args.range.count; ++env) {
    sdk::Random random(args.random_key, env, args.step);
    float* action = args.action + env * actions;
    float* extra = args.extra + env * (actions + 1);
    float log_density = log_density_at_mean_;
    for (size_t i = 0; i < actions; ++i) {
      const float noise = args.explore != 0 ? random.normal() : 0;
      action[i] = mean[i] + sigma_[i] * noise;
      extra[i] = mean[i];
      log_density -= noise * noise / 2;
    }
    extra[actions] = log_density;
    mean += DenseLayer::padded(actions);
  }
}

}  // namespace tandem::algos
