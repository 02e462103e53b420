#include "nn/model.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

namespace tandem::algos {
namespace {

NamedTensors initial_parameters(const Network& network, sdk::Random random,
                                const std::vector<float>& extra) {
  NamedTensors values;
  for (const Parameter& parameter : network.parameters()) {
    values.emplace_back(parameter.name,
                        generate(parameter.shape, [&] { return parameter.init(random); }),
                        parameter.growth);
  }
  if (!extra.empty()) values.emplace_back("extra", at::tensor(extra, at::kFloat));
  return values;
}

}  // namespace

Model::Model(NetworkPtr network, sdk::Random random, at::Device device,
             const std::vector<float>& extra)
    : network_(std::move(network)),
      parameters_(initial_parameters(*network_, random, extra), device) {}

FrozenNetwork freeze(const NetworkPtr& network, const Tensor& parameters, const Tensor& mean,
                     const Tensor& scale) {
  const Tensor flat = parameters.detach().to(at::kCPU, at::kFloat, false, /*copy=*/true);
  const auto upload = [network, flat, mean, scale](at::Device device) {
    return [network, flat = flat.to(device), mean = mean.to(device), scale = scale.to(device)](
               const Tensor& observation, const Tensor& hidden) {
      Memory memory(hidden);
      const Tensor outputs = network->forward((observation - mean).mul_(scale), flat, memory);
      return hidden.defined() ? at::cat({outputs.to(at::kFloat), memory.final_state()}, 1)
                              : outputs;
    };
  };
  Ops ops;
  network->freeze(flat, ops);
  const Network::Sizes& sizes = network->sizes();
  return {to_vector(mean), to_vector(scale),   std::move(ops), sizes.outputs,
          sizes.widest,    sizes.hidden_width, upload};
}

}  // namespace tandem::algos
