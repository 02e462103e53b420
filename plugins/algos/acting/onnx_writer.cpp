#include "acting/onnx_writer.hpp"

#include <utility>

#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::algos {
namespace {

// Each function returns the name of what it adds.
struct Graph {
  const TandemOnnxBuilder& builder;

  std::string constant(const std::string& name, const sdk::TensorView& tensor) const {
    sdk::call(builder.constant, builder.context, name.c_str(), tensor.get());
    return name;
  }
  std::string constant(const std::string& name, const std::vector<float>& values) const {
    return constant(name, sdk::TensorView(values));
  }
  std::string node(const char* op, sdk::Texts inputs, const std::string& output,
                   const std::vector<TandemOnnxAttribute>& attributes = {}) const {
    sdk::call(builder.node, builder.context, op, sdk::TextList(std::move(inputs)).value(),
              sdk::TextList({output}).value(), attributes.data(), attributes.size());
    return output;
  }

  // The layer's first `outputs`, before its activation.
  std::string linear(const DenseLayer& layer, int64_t outputs, const std::string& x,
                     const std::string& name, const std::string& output) const {
    std::vector<float> weight;
    for (size_t row = 0; row < layer.inputs; ++row) {
      const float* first = &layer.weight[row * DenseLayer::padded(layer.outputs)];
      weight.insert(weight.end(), first, first + outputs);
    }
    const auto inputs = static_cast<int64_t>(layer.inputs);
    return node("Gemm",
                {x, constant(name + ".weight", sdk::TensorView(weight.data(), {inputs, outputs})),
                 constant(name + ".bias", sdk::TensorView(layer.bias.data(), {outputs}))},
                output);
  }

  std::string activate(const DenseLayer& layer, const std::string& x) const {
    if (layer.activation == Activation::kElu) return node("Elu", {x}, x + ".elu");
    if (layer.activation == Activation::kRelu) return node("Relu", {x}, x + ".relu");
    if (layer.activation != Activation::kNormSilu) return x;
    static_assert(kNormEpsilon == 1e-5F, "ONNX's default");
    const std::string norm = node("LayerNormalization",
                                  {x, constant(x + ".norm_gain", layer.norm_gain),
                                   constant(x + ".norm_bias", layer.norm_bias)},
                                  x + ".norm");
    return node("Mul", {norm, node("Sigmoid", {norm}, x + ".gate")}, x + ".silu");
  }

  std::string divide_by_rms(const std::string& x) const {
    const double axis = 1;
    const std::string mean =
        node("ReduceMean", {node("Mul", {x, x}, x + ".square")}, x + ".mean_square",
             {{"axes", TANDEM_VALUE_INTEGER | TANDEM_VALUE_LIST, {1, &axis, nullptr}}});
    const std::string floored =
        node("Add", {mean, constant(x + ".epsilon", std::vector{kRmsEpsilon})}, x + ".floored");
    return node("Div", {x, node("Sqrt", {floored}, x + ".rms")}, x + ".unit");
  }
};

}  // namespace

void write_onnx(const FrozenNetwork& network, const std::vector<float>& squash_scale,
                const TandemOnnxBuilder& builder) {
  const Graph graph{builder};
  std::string x = graph.node("Sub", {"obs", graph.constant("mean", network.mean)}, "centred");
  x = graph.node("Mul", {x, graph.constant("scale", network.scale)}, "normalised");
  std::string earlier_input;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const DenseLayer& layer = network.layers[i];
    const std::string name = "layer" + std::to_string(i);
    const bool is_head = i + 1 == network.layers.size();
    const bool is_squashed = is_head && !squash_scale.empty();
    const auto outputs = static_cast<int64_t>(is_squashed ? squash_scale.size() : layer.outputs);
    std::string y = graph.activate(
        layer, graph.linear(layer, outputs, x, name, is_head && !is_squashed ? "action" : name));
    if (layer.ends_block) y = graph.node("Add", {y, earlier_input}, name + ".sum");
    if (layer.then_unit_rms) y = graph.divide_by_rms(y);
    earlier_input = std::exchange(x, y);
  }
  if (squash_scale.empty()) return;
  graph.node("Mul", {graph.node("Tanh", {x}, "squashed"), graph.constant("limit", squash_scale)},
             "action");
}

}  // namespace tandem::algos
