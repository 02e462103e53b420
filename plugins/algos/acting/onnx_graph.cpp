#include "acting/onnx_graph.hpp"

#include <utility>

namespace tandem::algos {

std::string OnnxGraph::constant(const std::string& name, const sdk::TensorView& tensor) const {
  sdk::call(builder_.constant, builder_.context, name.c_str(), tensor.get());
  return name;
}

void OnnxGraph::add_node(const char* op, sdk::Texts inputs, sdk::Texts outputs,
                         const std::vector<TandemOnnxAttribute>& attributes) const {
  sdk::call(builder_.node, builder_.context, op, sdk::TextList(std::move(inputs)).value(),
            sdk::TextList(std::move(outputs)).value(), attributes.data(), attributes.size());
}

std::string OnnxGraph::node(const char* op, sdk::Texts inputs, const std::string& output,
                            const std::vector<TandemOnnxAttribute>& attributes) const {
  add_node(op, std::move(inputs), {output}, attributes);
  return output;
}

sdk::Texts OnnxGraph::split(const std::string& x, int count) const {
  sdk::Texts parts(count);
  for (int i = 0; i < count; ++i) parts[i] = x + ".part" + std::to_string(i);
  const double axis = 1;
  add_node("Split", {x}, parts, {{"axis", TANDEM_VALUE_INTEGER, {1, &axis, nullptr}}});
  return parts;
}

std::string OnnxGraph::state(const std::string& name, size_t width) const {
  sdk::call(builder_.state, builder_.context, name.c_str(), static_cast<int32_t>(width));
  return name + "_in";
}

}  // namespace tandem::algos
