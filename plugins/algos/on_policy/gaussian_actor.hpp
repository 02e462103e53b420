// The policy that PPO, APPO and distillation train: a Gaussian whose mean a network gives, and
// whose deviations are free parameters. All three store it alike, so each can start from another's.
#pragma once

#include "acting/policies.hpp"
#include "nn/model.hpp"

namespace tandem::algos {

struct GaussianActor {
  GaussianActor(const NetworkPtr& network, int inputs, bool normalize, double initial_sigma,
                sdk::Random random, at::Device device);

  // Sets the widths that acting needs.
  static void plan_acting(const Network& network, TandemPlan& plan);

  // From the parameters, those detached, or a target's copy.
  Tensor sigma(const Tensor& flat) const;
  Tensor sigma() const { return sigma(model.parameters().detach()); }
  std::unique_ptr<TandemPolicy> snapshot() const;
  void export_onnx(const TandemOnnxBuilder& builder) const {
    model.freeze(normalizer).write_onnx(builder);
  }
  void list(TandemPart part, NamedTensors& tensors) const;

  Normalizer normalizer;
  Model model;
  Adam optimizer;
};

}  // namespace tandem::algos
