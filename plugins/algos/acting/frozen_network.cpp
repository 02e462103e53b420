#include "acting/frozen_network.hpp"

namespace tandem::algos {

CpuRows FrozenNetwork::run(const TandemActArgs& args, const float* raw) const {
  const size_t count = args.range.count;
  const size_t inputs = mean.size();
  const size_t floats = count * DenseLayer::padded(widest);
  CpuRows rows{.count = count,
               .values = args.scratch,
               .stride = inputs,
               .spare = {args.scratch + floats, args.scratch + 2 * floats},
               .skip = args.scratch + 3 * floats,
               .hidden = args.state + ptrdiff_t{args.range.first} * hidden_width,
               .hidden_stride = static_cast<size_t>(hidden_width)};
  if (raw == nullptr) raw = args.observation + args.range.first * inputs;
  for (size_t first = 0; first < count * inputs; first += inputs) {
    for (size_t i = 0; i < inputs; ++i)
      rows.values[first + i] = (raw[first + i] - mean[i]) * scale[i];
  }
  for (const auto& op : ops) op->run_cpu(rows);
  return rows;
}

void FrozenNetwork::write_onnx(const TandemOnnxBuilder& builder,
                               const std::vector<float>& squash_scale) const {
  OnnxGraph graph(builder);
  std::string x = graph.node("Sub", {"obs", graph.constant("mean", mean)}, "centred");
  x = graph.node("Mul", {x, graph.constant("scale", scale)}, "normalised");
  for (size_t i = 0; i + 1 < ops.size(); ++i) x = ops[i]->write_onnx(graph, x);
  const auto& head = dynamic_cast<const DenseOp&>(*ops.back());
  const std::string name = graph.next_name("layer");
  if (squash_scale.empty()) {
    head.write_linear(graph, x, outputs, name, "action");
    return;
  }
  x = head.write_linear(graph, x, squash_scale.size(), name, name);
  graph.node("Mul", {graph.node("Tanh", {x}, "squashed"), graph.constant("limit", squash_scale)},
             "action");
}

}  // namespace tandem::algos
