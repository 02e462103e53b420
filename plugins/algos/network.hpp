// The parts that learners are built from.
#pragma once

#include "frozen_network.hpp"
#include "tandem/sdk/random.hpp"
#include "tensors.hpp"

namespace tandem::algos {

// (x - mean) / (sqrt(variance) + 0.01), from running moments. Disabled, it is the identity.
class Normalizer {
 public:
  Normalizer(int width, bool enabled, at::Device device);

  Tensor operator()(const Tensor& rows) const;
  void absorb(const Tensor& rows, const Peers& peers);

  Tensor mean() const { return mean_.to(at::kFloat); }
  Tensor scale() const;
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  bool enabled_;
  at::Device device_;
  Tensor count_, mean_, variance_;  // float64, on the CPU
};

// Linear layers with ELU between them. All parameters lie in one flat tensor, so that clipping,
// averaging between peers and the optimiser's step are one operation each.
class Mlp {
 public:
  // `widths`: inputs, hidden layers, outputs. `extra` free parameters, such as a policy's
  // deviations, follow the layers.
  Mlp(std::vector<int> widths, const std::vector<float>& extra, sdk::Random random,
      at::Device device);
  static double parameter_count(const std::vector<int>& widths);

  struct Output {
    Tensor rows, extra;
  };
  Output operator()(const Tensor& input) const;

  const Tensor& parameters() const { return parameters_; }
  Tensor extra() const { return parts(parameters_.detach()).back(); }
  FrozenNetwork freeze(const Normalizer& normalizer) const;
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  // Each layer's weight [outputs, inputs] and bias, then the extra parameters.
  std::vector<Tensor> parts(const Tensor& flat) const;

  std::vector<int> widths_;
  std::vector<int64_t> sizes_;
  Tensor parameters_;
};

// Adam, with betas (0.9, 0.999), on one flat tensor. It reads nothing back from the device.
class Adam {
 public:
  explicit Adam(Tensor parameters);

  // Averages the gradient between peers, limits its norm, steps, and clears it.
  void step(const Tensor& rate, double max_norm, const Peers& peers);
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  Tensor parameters_, first_moment_, second_moment_, steps_;
};

}  // namespace tandem::algos
