// Running statistics that scale observations and rewards. They are float64, so they live on the
// CPU.
#pragma once

#include "common/tensors.hpp"
#include "tandem/sdk/mirror.hpp"

namespace tandem::algos {

// (x - mean) / (sqrt(variance) + 0.01), from running moments. Disabled, it is the identity.
class Normalizer {
 public:
  Normalizer(int width, bool enabled, at::Device device);

  Tensor operator()(const Tensor& rows) const;
  // With a `mirror`, the rows' images count too.
  void update(const Tensor& rows, const Peers& peers, const sdk::Mirror& mirror = {});

  Tensor mean() const { return mean_.to(at::kFloat); }
  const Tensor& variance() const { return variance_; }
  Tensor scale() const;
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  bool enabled_;
  at::Device device_;
  Tensor count_, mean_,
      variance_;  // per column; a column added by a warm start has a lower count
};

// Reward normalisation by the running discounted return G: divisor = max(std(G), max|G| / limit).
class RewardScale {
 public:
  RewardScale(int envs, double gamma, double limit);

  // Both are [steps, envs].
  void observe(const Tensor& reward, const Tensor& end, const Peers& peers);
  double divisor() const;
  void list(TandemPart part, NamedTensors& tensors) const;

 private:
  double gamma_, limit_;
  Tensor returns_, max_abs_return_;
  Normalizer moments_;
};

}  // namespace tandem::algos
