#include "nn/mlp.hpp"

#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>

#include <numeric>

#include "cpu/fused_passes.hpp"
#include "nn/layers.hpp"

namespace tandem::algos {
namespace {

class Mlp : public Network {
 public:
  explicit Mlp(MlpShape shape) : shape_(std::move(shape)) {
    const std::vector<int>& widths = shape_.widths;
    sizes_ = {.outputs = widths.back(),
              .widest = *std::max_element(widths.begin(), widths.end()),
              .activations = shape_.members * (has_norm() ? 3 : 1) *
                             std::accumulate(widths.begin(), widths.end(), 0.0)};
    for (size_t layer = 1; layer <= depth(); ++layer) declare_layer(layer);
  }

  Tensor forward(const Tensor& rows, const Tensor& flat, Memory& /*memory*/) const override {
    if (can_fuse(rows) && rows.dim() == 2) {
      const Tensor outputs = fused_operation(fuse(false), flat, rows, sizes_.outputs);
      return shape_.members == 1 ? outputs.squeeze(0) : outputs;
    }
    const std::vector<Tensor> all = parts(flat);
    const Tensor* part = all.data();
    const auto linear = [&](const Tensor& x) {
      part += 2;
      return shape_.members == 1 ? at::linear(x, part[-2], part[-1])
                                 : batched_linear(x, part[-2], part[-1]);
    };
    Tensor x = linear(rows);
    for (size_t layer = 2; layer <= depth(); ++layer) {
      // In place, an activation's gradient comes from its result and needs no second exponential.
      if (shape_.activation == Activation::kElu) at::elu_(x);
      if (shape_.activation == Activation::kRelu) x.relu_();
      if (has_norm()) {
        x = layer_norm_silu(x, part[0], part[1]);
        part += 2;
      }
      x = linear(x);
    }
    return x;
  }

  void freeze(const Tensor& flat, Ops& ops) const override {
    const std::vector<Tensor> all = parts(flat);
    const Tensor* part = all.data();
    for (size_t layer = 1; layer < depth(); ++layer, part += has_norm() ? 4 : 2) {
      ops.push_back(std::make_shared<DenseOp>(part[0], part[1], shape_.activation,
                                              has_norm() ? part[2] : Tensor(),
                                              has_norm() ? part[3] : Tensor()));
    }
    ops.push_back(std::make_shared<DenseOp>(part[0], part[1]));
  }

  FusedMembers fuse(bool bfloat16) const override {
    return fuse_mlp(shape_.widths, shape_.activation, shape_.members, bfloat16);
  }

  // A mirror's sources are int32, and the caller appends to them.
  bool has_parameter_mirror() const override { return parameter_count() <= INT32_MAX / 2; }

  // The mirror exchanges hidden units 2k and 2k + 1, and W[o, i] = s_o s_i W[m(o), m(i)].
  sdk::Mirror parameter_mirror(const sdk::Mirror& inputs,
                               const sdk::Mirror& outputs) const override {
    sdk::Mirror all;
    const auto add_matrices = [&](const sdk::Mirror& rows, const sdk::Mirror& columns) {
      const auto width = static_cast<int32_t>(columns.source.size());
      for (int member = 0; member < shape_.members; ++member) {
        const auto first = static_cast<int32_t>(all.source.size());
        for (size_t i = 0; i < rows.source.size() * width; ++i) {
          all.source.push_back(first + rows.source[i / width] * width + columns.source[i % width]);
          all.sign.push_back(rows.sign[i / width] * columns.sign[i % width]);
        }
      }
    };
    sdk::Mirror earlier = inputs;
    for (size_t layer = 1; layer <= depth(); ++layer) {
      sdk::Mirror units = outputs;
      if (layer < depth()) {
        units = sdk::Mirror::in_place(std::vector<float>(shape_.widths[layer], 1));
        for (int unit = 1; unit < shape_.widths[layer]; unit += 2)
          std::swap(units.source[unit - 1], units.source[unit]);
      }
      add_matrices(units, earlier);
      for (int vector = 0; vector < (has_norm() && layer < depth() ? 3 : 1); ++vector)
        add_matrices(units, sdk::Mirror::in_place({1}));
      earlier = units;
    }
    return all;
  }

 private:
  size_t depth() const { return shape_.widths.size() - 1; }
  bool has_norm() const { return shape_.activation == Activation::kNormSilu; }

  // PyTorch's default initialisation: U(-1 / sqrt(inputs), 1 / sqrt(inputs)).
  void declare_layer(size_t layer) {
    const int64_t inputs = shape_.widths[layer - 1];
    const int64_t outputs = shape_.widths[layer];
    std::vector<int64_t> matrix{outputs, inputs};
    std::vector<int64_t> row{outputs};
    if (shape_.members > 1) {
      matrix.insert(matrix.begin(), shape_.members);
      row.insert(row.begin(), {shape_.members, 1});
    }
    const bool is_head = layer == depth();
    Parameter::Initializer weight = Parameter::uniform(1 / std::sqrt(inputs));
    Parameter::Initializer bias = weight;
    if (is_head && shape_.head_std) {
      weight = [deviation = *shape_.head_std](sdk::Random& random) {
        return deviation * random.normal();
      };
      bias = Parameter::constant(0);
    }
    // New units would change a layer normalisation's statistics.
    const Growth::Axis units = has_norm() || shape_.members > 1 ? Growth::kFixed : Growth::kUnits;
    const bool widens = !is_head && units == Growth::kUnits;

    // The depth is part of the name, so a shallower network cannot load a deeper one's first
    // layers.
    const std::string name = "layer_" + std::to_string(layer) + "_of_" + std::to_string(depth());
    parameters_.push_back(
        {name + "/weight", matrix, weight, {layer == 1 ? Growth::kInputs : units, true, widens}});
    parameters_.push_back({name + "/bias", row, bias, {widens ? Growth::kUnits : Growth::kFixed}});
    if (is_head || !has_norm()) return;
    parameters_.push_back({name + "/norm_gain", row, Parameter::constant(1)});
    parameters_.push_back({name + "/norm_bias", row, Parameter::constant(0)});
  }

  const MlpShape shape_;
};

}  // namespace

NetworkPtr make_mlp(MlpShape shape) { return std::make_shared<Mlp>(std::move(shape)); }

}  // namespace tandem::algos
