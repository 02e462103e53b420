#include "nn/mlp.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <numeric>

#include "cpu/cpu_mlp.hpp"
#include "nn/layers.hpp"

namespace tandem::algos {
namespace {

// LibTorch's default distribution, drawn here so that every device starts from the same weights.
NamedTensors initial_values(const MlpShape& shape, sdk::Random random) {
  using Sizes = std::vector<int64_t>;
  NamedTensors values;
  const size_t depth = shape.widths.size() - 1;
  for (size_t layer = 0; layer < depth; ++layer) {
    const int64_t inputs = shape.widths[layer];
    const int64_t outputs = shape.widths[layer + 1];
    const bool is_one = shape.members == 1;
    const Sizes matrix = is_one ? Sizes{outputs, inputs} : Sizes{shape.members, outputs, inputs};
    const Sizes row = is_one ? Sizes{outputs} : Sizes{shape.members, 1, outputs};
    const double bound = 1 / std::sqrt(inputs);
    const auto uniform = [&] { return random.uniform(-bound, bound); };
    const auto normal = [&] { return *shape.head_deviation * random.normal(); };
    const bool is_head = layer + 1 == depth;
    const bool is_small = is_head && shape.head_deviation;

    // The depth is part of the name, so a shallower network cannot load a deeper one's first
    // layers.
    const std::string name = "layer_" + std::to_string(layer + 1) + "_of_" + std::to_string(depth);
    values.emplace_back(name + "/weight",
                        is_small ? generate(matrix, normal) : generate(matrix, uniform));
    values.emplace_back(name + "/bias", is_small ? at::zeros(row) : generate(row, uniform));
    if (is_head || shape.activation != Activation::kNormSilu) continue;
    values.emplace_back(name + "/norm_gain", at::ones(row));
    values.emplace_back(name + "/norm_bias", at::zeros(row));
  }
  if (!shape.extra.empty()) values.emplace_back("extra", at::tensor(shape.extra, at::kFloat));
  return values;
}

}  // namespace

double MlpShape::parameter_count() const {
  double count = 0;
  for (size_t i = 0; i + 1 < widths.size(); ++i) count += (widths[i] + 3.0) * widths[i + 1];
  return members * count;
}

double MlpShape::activation_count() const {
  const int copies = activation == Activation::kNormSilu ? 3 : 1;
  return members * copies * std::accumulate(widths.begin(), widths.end(), 0.0);
}

Mlp::Mlp(MlpShape shape, sdk::Random random, at::Device device)
    : shape_(std::move(shape)), parameters_(initial_values(shape_, random), device) {}

Mlp::Output Mlp::operator()(const Tensor& input, const Tensor& flat) const {
  if (shape_.activation == Activation::kElu && shape_.members == 1 && suits_cpu_mlp(input)) {
    const int64_t extras = std::ssize(shape_.extra);
    return {cpu_elu_mlp(input, flat, shape_.widths),
            extras > 0 ? flat.slice(0, -extras) : Tensor()};
  }
  const std::vector<Tensor> parts = parameters_.parts(flat);
  const Tensor* part = parts.data();
  const auto linear = [&](const Tensor& x) {
    part += 2;
    return shape_.members == 1 ? at::linear(x, part[-2], part[-1])
                               : batched_linear(x, part[-2], part[-1]);
  };
  Tensor x = linear(input);
  for (size_t layer = 2; layer < shape_.widths.size(); ++layer) {
    // In place, an activation's gradient comes from its result and needs no second exponential.
    if (shape_.activation == Activation::kElu) at::elu_(x);
    if (shape_.activation == Activation::kRelu) x.relu_();
    if (shape_.activation == Activation::kNormSilu) {
      x = layer_norm_silu(x, part[0], part[1]);
      part += 2;
    }
    x = linear(x);
  }
  return {x.to(flat.scalar_type()), shape_.extra.empty() ? Tensor() : *part};
}

FrozenNetwork Mlp::freeze(const Normalizer& normalizer) const {
  FrozenNetwork network{to_vector(normalizer.mean()), to_vector(normalizer.scale()), {}};
  const std::vector<Tensor> parts = parameters_.parts(parameters().detach().cpu());
  const Tensor* part = parts.data();
  for (size_t layer = 1; layer < shape_.widths.size(); ++layer) {
    const bool is_head = layer + 1 == shape_.widths.size();
    DenseLayer& frozen = network.layers.emplace_back(
        freeze_layer(part[0], part[1], is_head ? Activation::kNone : shape_.activation));
    part += 2;
    if (frozen.activation != Activation::kNormSilu) continue;
    frozen.norm_gain = to_vector(*part++);
    frozen.norm_bias = to_vector(*part++);
  }
  return network;
}

DenseLayer freeze_layer(const Tensor& weight, const Tensor& bias, Activation activation) {
  const size_t outputs = weight.size(0);
  const auto padding = static_cast<int64_t>(DenseLayer::padded(outputs) - outputs);
  return {.inputs = static_cast<size_t>(weight.size(1)),
          .outputs = outputs,
          .weight = to_vector(at::constant_pad_nd(weight.t(), {0, padding})),
          .bias = to_vector(at::constant_pad_nd(bias, {0, padding})),
          .activation = activation};
}

}  // namespace tandem::algos
