// A network with its weights, on a device.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/adam.hpp"
#include "common/normalizers.hpp"
#include "nn/network.hpp"

namespace tandem::algos {

// A copy of the network with these parameters, for inputs that it takes as (x - mean) * scale.
FrozenNetwork freeze(const NetworkPtr& network, const Tensor& parameters, const Tensor& mean,
                     const Tensor& scale);

class Model {
 public:
  // `extra` are free parameters after the network's, such as a policy's standard deviations.
  Model(NetworkPtr network, sdk::Random random, at::Device device,
        const std::vector<float>& extra = {});

  // Runs with `flat` as the parameters: a detached view, or a target network's copy.
  Tensor operator()(const Tensor& rows, const Tensor& flat, Memory& memory) const {
    return network_->forward(rows, flat, memory).to(flat.scalar_type());
  }
  Tensor operator()(const Tensor& rows, const Tensor& flat) const {
    Memory none;
    return (*this)(rows, flat, none);
  }
  Tensor operator()(const Tensor& rows) const { return (*this)(rows, parameters()); }

  const Tensor& parameters() const { return parameters_.flat(); }
  std::vector<Tensor> parts(const Tensor& flat) const { return parameters_.parts(flat); }
  Tensor extra(const Tensor& flat) const { return flat.slice(0, network_->parameter_count()); }
  Adam make_optimizer(const AdamOptions& options) const { return {parameters_, options}; }
  FrozenNetwork freeze(const Normalizer& normalizer) const {
    return algos::freeze(network_, parameters(), normalizer.mean(), normalizer.scale());
  }
  void list(const std::string& name, NamedTensors& tensors) const {
    parameters_.list(name, tensors);
  }

 private:
  NetworkPtr network_;
  Parameters parameters_;
};

}  // namespace tandem::algos
