#include "on_policy/gaussian_actor.hpp"

namespace tandem::algos {

GaussianActor::GaussianActor(const NetworkPtr& network, int inputs, bool normalize,
                             double initial_sigma, sdk::Random random, at::Device device,
                             const AdamOptions& choice)
    : normalizer(inputs, normalize, device),
      model(network, random, device,
            std::vector(network->sizes().outputs, static_cast<float>(initial_sigma))),
      optimizer(model.make_optimizer(choice)) {}

void GaussianActor::plan_acting(const Network& network, TandemPlan& plan) {
  const Network::Sizes& sizes = network.sizes();
  plan.extra_width = GaussianPolicy::extra_width(sizes.outputs);
  plan.state_width = plan.hidden_width = sizes.hidden_width;
  plan.scratch_width = FrozenNetwork::scratch_width(sizes.widest);
  plan.inference_width = sizes.outputs + sizes.hidden_width;
}

Tensor GaussianActor::sigma(const Tensor& flat) const {
  return model.extra(flat).clamp_min(kMinSigma);
}

std::unique_ptr<TandemPolicy> GaussianActor::snapshot() const {
  return std::make_unique<GaussianPolicy>(model.freeze(normalizer), to_vector(sigma()));
}

void GaussianActor::list(TandemPart part, NamedTensors& tensors) const {
  normalizer.list("actor", tensors);
  model.list("actor", tensors);
  if (part == TANDEM_PART_ALL) optimizer.list("actor", tensors);
}

}  // namespace tandem::algos
