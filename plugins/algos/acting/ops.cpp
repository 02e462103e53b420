#include "acting/ops.hpp"

#include <ATen/ops/constant_pad_nd.h>

#include <cmath>
#include <numeric>

namespace tandem::algos {

DenseOp::DenseOp(const Tensor& weight, const Tensor& bias, Activation activation,
                 const Tensor& norm_gain, const Tensor& norm_bias) {
  const size_t outputs = weight.size(0);
  const auto padding = static_cast<int64_t>(DenseLayer::padded(outputs) - outputs);
  layer_ = {.inputs = static_cast<size_t>(weight.size(1)),
            .outputs = outputs,
            .weight = to_vector(at::constant_pad_nd(weight.t(), {0, padding})),
            .bias = to_vector(at::constant_pad_nd(bias, {0, padding})),
            .activation = activation};
  if (activation != Activation::kNormSilu) return;
  layer_.norm_gain = to_vector(norm_gain);
  layer_.norm_bias = to_vector(norm_bias);
}

void DenseOp::run_cpu(CpuRows& rows) const {
  apply_layer(layer_, rows.values, rows.stride, rows.count, rows.spare[0]);
  rows.advance(DenseLayer::padded(layer_.outputs));
}

std::string DenseOp::write_linear(const OnnxGraph& graph, const std::string& x, size_t outputs,
                                  const std::string& name, const std::string& output) const {
  std::vector<float> weight;
  for (size_t row = 0; row < layer_.inputs; ++row) {
    const float* first = &layer_.weight[row * DenseLayer::padded(layer_.outputs)];
    weight.insert(weight.end(), first, first + outputs);
  }
  const auto rows = static_cast<int64_t>(layer_.inputs);
  const auto columns = static_cast<int64_t>(outputs);
  return graph.node(
      "Gemm",
      {x, graph.constant(name + ".weight", sdk::TensorView(weight.data(), {rows, columns})),
       graph.constant(name + ".bias", sdk::TensorView(layer_.bias.data(), {columns}))},
      output);
}

std::string DenseOp::write_onnx(OnnxGraph& graph, const std::string& x) const {
  std::string y = graph.next_name("layer");
  write_linear(graph, x, layer_.outputs, y, y);
  if (layer_.activation == Activation::kElu) return graph.node("Elu", {y}, y + ".elu");
  if (layer_.activation == Activation::kRelu) return graph.node("Relu", {y}, y + ".relu");
  if (layer_.activation != Activation::kNormSilu) return y;
  static_assert(kNormEpsilon == 1e-5F, "ONNX's default");
  const std::string norm = graph.node("LayerNormalization",
                                      {y, graph.constant(y + ".norm_gain", layer_.norm_gain),
                                       graph.constant(y + ".norm_bias", layer_.norm_bias)},
                                      y + ".norm");
  return graph.node("Mul", {norm, graph.node("Sigmoid", {norm}, y + ".gate")}, y + ".silu");
}

void ResidualOp::run_cpu(CpuRows& rows) const {
  const size_t stride = rows.stride;
  std::copy_n(rows.values, rows.count * stride, rows.skip);
  for (const auto& op : block_) op->run_cpu(rows);
  for (size_t row = 0; row < rows.count; ++row) {
    float* values = rows.values + row * rows.stride;
    std::transform(values, values + std::min(stride, rows.stride), rows.skip + row * stride, values,
                   std::plus());
  }
}

std::string ResidualOp::write_onnx(OnnxGraph& graph, const std::string& x) const {
  std::string y = x;
  for (const auto& op : block_) y = op->write_onnx(graph, y);
  return graph.node("Add", {y, x}, graph.last_name("layer") + ".sum");
}

void RmsNormOp::run_cpu(CpuRows& rows) const {
  for (size_t i = 0; i < rows.count; ++i) {
    float* row = rows.values + i * rows.stride;
    const float squares = std::inner_product(row, row + width_, row, 0.0F);
    const float factor = 1 / std::sqrt(squares / static_cast<float>(width_) + kRmsEpsilon);
    for (size_t k = 0; k < width_; ++k) row[k] *= factor;
  }
}

std::string RmsNormOp::write_onnx(OnnxGraph& graph, const std::string& x) const {
  const double axis = 1;
  const std::string mean =
      graph.node("ReduceMean", {graph.node("Mul", {x, x}, x + ".square")}, x + ".mean_square",
                 {{"axes", TANDEM_VALUE_INTEGER | TANDEM_VALUE_LIST, {1, &axis, nullptr}}});
  const std::string floored = graph.node(
      "Add", {mean, graph.constant(x + ".epsilon", std::vector{kRmsEpsilon})}, x + ".floored");
  return graph.node("Div", {x, graph.node("Sqrt", {floored}, x + ".rms")}, x + ".unit");
}

}  // namespace tandem::algos
