#include "onnx_writer.hpp"

#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::algos {

void write_onnx(const FrozenNetwork& network, const TandemOnnxBuilder& builder) {
  const auto constant = [&](const std::string& name, const sdk::TensorView& tensor) {
    sdk::call(builder.constant, builder.context, name.c_str(), tensor.get());
    return name;
  };
  const auto node = [&](const char* op, sdk::Texts inputs, const std::string& output) {
    sdk::call(builder.node, builder.context, op, sdk::TextList(std::move(inputs)).value(),
              sdk::TextList({output}).value(), nullptr, size_t{0});
    return output;
  };

  std::string x = node("Sub", {"obs", constant("mean", sdk::TensorView(network.mean))}, "centred");
  x = node("Mul", {x, constant("scale", sdk::TensorView(network.scale))}, "normalised");
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const DenseLayer& layer = network.layers[i];
    const std::string name = "layer" + std::to_string(i);
    const auto inputs = static_cast<int64_t>(layer.inputs);
    const auto outputs = static_cast<int64_t>(layer.outputs);
    std::vector<float> weight;
    for (size_t row = 0; row < layer.inputs; ++row) {
      const float* first = &layer.weight[row * DenseLayer::padded(outputs)];
      weight.insert(weight.end(), first, first + outputs);
    }
    x = node("Gemm",
             {x, constant(name + ".weight", {weight.data(), {inputs, outputs}}),
              constant(name + ".bias", {layer.bias.data(), {outputs}})},
             i + 1 < network.layers.size() ? name : "action");
    if (layer.elu) x = node("Elu", {x}, name + ".elu");
  }
}

}  // namespace tandem::algos
