#include "acting/onnx_graph.hpp"

#include <utility>

namespace tandem::algos {
namespace {

constexpr double kColumnAxis = 1;
constexpr TandemOnnxAttribute kAlongColumns{
    "axis", TANDEM_VALUE_INTEGER, {1, &kColumnAxis, nullptr}};

}  // namespace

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

std::string OnnxGraph::gather(const std::string& x, const std::vector<int64_t>& columns,
                              const std::string& output) const {
  return node("Gather", {x, constant(output + ".columns", sdk::TensorView(columns))}, output,
              {kAlongColumns});
}

std::string OnnxGraph::reshape(const std::string& x, size_t width,
                               const std::string& output) const {
  const std::vector<int64_t> shape{-1, static_cast<int64_t>(width)};
  return node("Reshape", {x, constant(output + ".shape", sdk::TensorView(shape))}, output);
}

std::string OnnxGraph::concatenate(const sdk::Texts& parts, const std::string& output) const {
  return node("Concat", parts, output, {kAlongColumns});
}

sdk::Texts OnnxGraph::split(const std::string& x, int count) const {
  sdk::Texts parts(count);
  for (int i = 0; i < count; ++i) parts[i] = x + ".part" + std::to_string(i);
  add_node("Split", {x}, parts, {kAlongColumns});
  return parts;
}

std::string OnnxGraph::state(const std::string& name, size_t width) const {
  sdk::call(builder_.state, builder_.context, name.c_str(), static_cast<int32_t>(width));
  return name + "_in";
}

}  // namespace tandem::algos
