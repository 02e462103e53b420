// The policy of PPO, APPO and distillation: a Gaussian with the network's output as its mean and
// learned, state-independent standard deviations. All three store it alike, so each can start from
// another's checkpoint.
#pragma once

#include "acting/policies.hpp"
#include "nn/model.hpp"

namespace tandem::algos {

struct GaussianActor {
  static constexpr float kMinSigma = 1e-6F;

  GaussianActor(const NetworkPtr& network, int inputs, bool normalize, double initial_sigma,
                sdk::Random random, at::Device device, const AdamOptions& choice = {});

  // Sets the widths that acting needs.
  static void plan_acting(const Network& network, TandemPlan& plan);

  // The standard deviations in `flat`: the parameters, a detached view or a target's copy.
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
