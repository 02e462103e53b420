// A frozen network uploaded to a device, to act on many environments at once.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/tensors.hpp"

namespace tandem::algos {

class DeviceNetwork {
 public:
  // `network` outlives this.
  DeviceNetwork(const FrozenNetwork& network, at::Device device);

  // [B, inputs] gives [B, outputs].
  Tensor operator()(const Tensor& observation) const;

 private:
  struct Layer {
    const DenseLayer& frozen;
    Tensor weight, bias, norm_gain, norm_bias;
  };
  Tensor mean_, scale_;
  std::vector<Layer> layers_;
};

}  // namespace tandem::algos
