#include "acting/device_network.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/tensor.h>

#include "nn/layers.hpp"

namespace tandem::algos {

DeviceNetwork::DeviceNetwork(const FrozenNetwork& network, at::Device device) {
  const auto upload = [&](const std::vector<float>& values) {
    return at::tensor(values, at::kFloat).to(device);
  };
  mean_ = upload(network.mean);
  scale_ = upload(network.scale);
  for (const DenseLayer& layer : network.layers) {
    const auto outputs = static_cast<int64_t>(layer.outputs);
    layers_.push_back(
        {layer,
         upload(layer.weight).view({static_cast<int64_t>(layer.inputs), -1}).slice(1, 0, outputs),
         upload(layer.bias).slice(0, 0, outputs), upload(layer.norm_gain),
         upload(layer.norm_bias)});
  }
}

Tensor DeviceNetwork::operator()(const Tensor& observation) const {
  Tensor x = (observation - mean_).mul_(scale_);
  Tensor earlier_input;
  for (const auto& [frozen, weight, bias, norm_gain, norm_bias] : layers_) {
    Tensor y = at::addmm(bias, x, weight);
    if (frozen.activation == Activation::kElu) at::elu_(y);
    if (frozen.activation == Activation::kRelu) y.relu_();
    if (frozen.activation == Activation::kNormSilu) {
      y = composed_layer_norm_silu(y, norm_gain, norm_bias);
    }
    if (frozen.ends_block) y += earlier_input;
    if (frozen.then_unit_rms) y = at::rms_norm(y, {y.size(1)}, {}, kRmsEpsilon);
    earlier_input = std::exchange(x, y);
  }
  return x;
}

}  // namespace tandem::algos
