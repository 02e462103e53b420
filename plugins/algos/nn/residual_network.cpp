#include "nn/residual_network.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/zeros.h>

#include "cpu/cpu_work.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

constexpr double kLengthEpsilon = 1e-8;

Tensor orthogonal(int64_t members, int64_t outputs, int64_t inputs, sdk::Random& random) {
  const Tensor tall = generate({members, std::max(outputs, inputs), std::min(outputs, inputs)},
                               [&] { return random.normal(); });
  const auto [q, r] = at::linalg_qr(tall);
  // Multiplying by the signs of R's diagonal makes Q Haar-distributed.
  const Tensor columns = q * r.diagonal(0, 1, 2).sign().unsqueeze(1);
  return outputs >= inputs ? columns : columns.mT();
}

NamedTensors initial_values(const ResidualShape& shape, sdk::Random random) {
  NamedTensors values;
  const auto weight = [&](const std::string& name, int outputs, int inputs, Growth growth = {}) {
    values.emplace_back(name + "/weight", orthogonal(shape.members, outputs, inputs, random),
                        growth);
  };
  const auto norm = [&](const std::string& name, int width, Growth growth = {}) {
    values.emplace_back(name + "/norm_gain", at::ones({shape.members, 1, width}), growth);
    values.emplace_back(name + "/norm_bias", at::zeros({shape.members, 1, width}), growth);
  };
  const int wide = ResidualShape::kExpansion * shape.width;
  norm("input", shape.inputs, {Growth::kInputs});
  weight("embedding", shape.width, shape.inputs, {Growth::kInputs, true});
  for (int block = 1; block <= shape.blocks; ++block) {
    const std::string name =
        "block_" + std::to_string(block) + "_of_" + std::to_string(shape.blocks);
    weight(name + "/widen", wide, shape.width);
    norm(name + "/widen", wide);
    weight(name + "/narrow", shape.width, wide);
    norm(name + "/narrow", shape.width);
  }
  values.emplace_back("final_gain", at::ones({shape.members, 1, shape.width}));
  weight("head", shape.outputs, shape.width);
  values.emplace_back("head/bias", at::zeros({shape.members, 1, shape.outputs}));
  return values;
}

// Row 0 holds the means and row 1 the variances.
Tensor initial_statistics(const ResidualShape& shape) {
  const int64_t widths =
      shape.inputs + int64_t{shape.blocks} * (ResidualShape::kExpansion + 1) * shape.width;
  return at::cat({at::zeros({1, shape.members * widths}), at::ones({1, shape.members * widths})});
}

void rescale_rows(const Tensor& rows, double length) {
  if (is_cpu_float(rows)) {
    const int64_t width = rows.size(-1);
    for (float *row = floats(rows), *end = row + rows.numel(); row < end; row += width) {
      const double norm = std::sqrt(dot_product(row, row, width));
      const auto factor = static_cast<float>(length / std::max(norm, kLengthEpsilon));
      for (int64_t i = 0; i < width; ++i) row[i] *= factor;
    }
    return;
  }
  rows.div_(at::linalg_vector_norm(rows, 2, -1, true).clamp_min_(kLengthEpsilon).div_(length));
}

}  // namespace

double ResidualShape::parameter_count() const {
  return 1.0 * members * width * (inputs + outputs + blocks * kExpansion * (2.0 * width + 4));
}

double ResidualShape::activation_count() const {
  return 2.0 * members * (inputs + outputs + width * (2.0 + blocks * (kExpansion + 2)));
}

void normalize_gain_and_bias(const Tensor& gain, const Tensor& bias) {
  const Tensor squares = (gain * gain).addcmul_(bias, bias).sum(-1, true);
  const Tensor factor = squares.add_(kLengthEpsilon).div_(gain.size(-1)).rsqrt_();
  gain.mul_(factor);
  bias.mul_(factor);
}

ResidualNetwork::ResidualNetwork(const ResidualShape& shape, sdk::Random random, at::Device device)
    : shape_(shape),
      parameters_(initial_values(shape, random), device),
      statistics_(initial_statistics(shape).to(device)),
      layout_(unflatten(frozen())) {
  normalize_weights();
}

ResidualNetwork::Layout ResidualNetwork::unflatten(const State& state) const {
  const std::vector<Tensor> parts = parameters_.parts(state.flat);
  const Tensor* part = parts.data();
  int64_t offset = 0;
  const auto stage = [&](const Tensor& weight) {
    const Tensor& gain = *part++;
    const auto moment = [&](int row) {
      return state.statistics.as_strided(gain.sizes(), gain.strides(),
                                         row * state.statistics.size(1) + offset);
    };
    Stage found{weight, gain, *part++, {moment(0), moment(1), shape_.norm_momentum}};
    offset += gain.numel();
    return found;
  };
  Layout layout;
  layout.input = stage({});
  layout.embedding = *part++;
  for (int i = 0; i < 2 * shape_.blocks; ++i) {
    const Tensor& weight = *part++;
    layout.stages.push_back(stage(weight));
  }
  layout.final_gain = part[0];
  layout.head_weight = part[1];
  layout.head_bias = part[2];
  return layout;
}

Tensor ResidualNetwork::operator()(const Tensor& input, const State& state, NormMode mode,
                                   int64_t first, int64_t rows) const {
  const Layout layout = unflatten(state);
  const auto apply = [&](const Stage& stage, const Tensor& x) {
    return batch_norm(batched_linear(x, stage.weight), stage.gain, stage.bias, stage.running, mode,
                      /*then_relu=*/true);
  };
  Tensor x = batch_norm(input.expand({shape_.members, -1, -1}), layout.input.gain,
                        layout.input.bias, layout.input.running, mode, /*then_relu=*/false);
  x = batched_linear(x, layout.embedding);
  for (size_t i = 0; i < layout.stages.size(); i += 2) {
    x = x + apply(layout.stages[i + 1], apply(layout.stages[i], x));
  }
  if (rows < x.size(1)) x = x.narrow(1, first, rows);
  // The gain is folded into the weight, which is smaller than the activations.
  return batched_linear(at::rms_norm(x, {shape_.width}, {}, kRmsEpsilon),
                        layout.head_weight * layout.final_gain, layout.head_bias)
      .to(state.flat.scalar_type());
}

void ResidualNetwork::normalize_weights() const {
  const Layout& layout = layout_;
  normalize_gain_and_bias(layout.input.gain, layout.input.bias);
  rescale_rows(layout.embedding, 1);
  for (const Stage& stage : layout.stages) {
    rescale_rows(stage.weight, 1);
    normalize_gain_and_bias(stage.gain, stage.bias);
  }
  rescale_rows(layout.final_gain, std::sqrt(shape_.width));
  rescale_rows(layout.head_weight, 1);
}

FrozenNetwork ResidualNetwork::freeze() const {
  const FullPrecision full;
  const auto copy = [](const Tensor& tensor) {
    return tensor.detach().to(at::kCPU, at::kFloat, false, /*copy=*/true);
  };
  const State state{copy(parameters()), copy(statistics_)};
  const Layout layout = unflatten(state);
  // With running statistics, batch normalisation is affine and folds into the adjacent layer.
  const auto scale = [](const Stage& stage) {
    return (stage.gain * (stage.running.variance + kNormEpsilon).rsqrt()).flatten();
  };
  const auto folded = [&](const Stage& stage) {
    const Tensor factor = scale(stage);
    return std::make_shared<DenseOp>(stage.weight[0] * factor.unsqueeze(1),
                                     (stage.bias - stage.running.mean * factor).flatten(),
                                     Activation::kRelu);
  };
  const Tensor embedding = layout.embedding[0];
  Ops ops{std::make_shared<DenseOp>(embedding, embedding.mv(layout.input.bias.flatten()))};
  for (size_t i = 0; i < layout.stages.size(); i += 2) {
    ops.push_back(
        std::make_shared<ResidualOp>(Ops{folded(layout.stages[i]), folded(layout.stages[i + 1])}));
  }
  ops.push_back(std::make_shared<RmsNormOp>(shape_.width));
  ops.push_back(std::make_shared<DenseOp>((layout.head_weight * layout.final_gain)[0],
                                          layout.head_bias.flatten()));

  const auto upload = [network = *this, state](at::Device device) {
    return [network, state = State{state.flat.to(device), state.statistics.to(device)}](
               const Tensor& observation, const Tensor& /*hidden*/) {
      return network(observation, state, NormMode::kRunning)[0];
    };
  };
  return {to_vector(layout.input.running.mean),
          to_vector(scale(layout.input)),
          std::move(ops),
          shape_.outputs,
          shape_.widest(),
          0,
          upload};
}

void ResidualNetwork::list(const std::string& name, NamedTensors& tensors) const {
  parameters_.list(name, tensors);
  tensors.emplace_back(name + "/statistics", statistics_, Growth{Growth::kInputs});
}

}  // namespace tandem::algos
