// `algorithm.memory`: one GRU or LSTM layer, with PyTorch's equations and order of gates. With
// a = x W_i^T + b_i and b = h W_h^T + b_h, each cut into a part for each gate:
//
//   GRU    r = sigmoid(a_0 + b_0)   z = sigmoid(a_1 + b_1)   n = tanh(a_2 + r b_2)
//          h' = n + z (h - n)
//   LSTM   i, f, o = sigmoid(a_k + b_k) for k = 0, 1, 3      g = tanh(a_2 + b_2)
//          c' = f c + i g           h' = o tanh(c')
#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>

#include "nn/network_types.hpp"

namespace tandem::algos {
namespace {

// A cell's equations are written once, over a `Math` whose values are tensors, floats or ONNX
// nodes.
struct GruCell {
  static constexpr int kGates = 3;
  static constexpr std::array kStates{"h"};

  template <class Math, class Value>
  static void step(Math& math, const Value* a, const Value* b, Value* state) {
    const Value r = math.sigmoid(math.add(a[0], b[0]));
    const Value z = math.sigmoid(math.add(a[1], b[1]));
    const Value n = math.tanh(math.add_product(a[2], r, b[2]));
    state[0] = math.add_product(n, z, math.subtract(state[0], n));
  }
};

struct LstmCell {
  static constexpr int kGates = 4;
  static constexpr std::array kStates{"h", "c"};

  template <class Math, class Value>
  static void step(Math& math, const Value* a, const Value* b, Value* state) {
    const Value i = math.sigmoid(math.add(a[0], b[0]));
    const Value f = math.sigmoid(math.add(a[1], b[1]));
    const Value g = math.tanh(math.add(a[2], b[2]));
    const Value o = math.sigmoid(math.add(a[3], b[3]));
    state[1] = math.add_product(math.multiply(f, state[1]), i, g);
    state[0] = math.multiply(o, math.tanh(state[1]));
  }
};

struct TensorMath {
  static Tensor add(const Tensor& x, const Tensor& y) { return x + y; }
  static Tensor subtract(const Tensor& x, const Tensor& y) { return x - y; }
  static Tensor multiply(const Tensor& x, const Tensor& y) { return x * y; }
  static Tensor add_product(const Tensor& x, const Tensor& y, const Tensor& z) {
    return at::addcmul(x, y, z);
  }
  static Tensor sigmoid(const Tensor& x) { return x.sigmoid(); }
  static Tensor tanh(const Tensor& x) { return x.tanh(); }
};

struct FloatMath {
  static float add(float x, float y) { return x + y; }
  static float subtract(float x, float y) { return x - y; }
  static float multiply(float x, float y) { return x * y; }
  static float add_product(float x, float y, float z) { return x + y * z; }
  static float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
  static float tanh(float x) { return 2 * sigmoid(2 * x) - 1; }
};

struct OnnxMath {
  using Name = std::string;
  Name node(const char* op, sdk::Texts inputs) {
    return graph.node(op, std::move(inputs), graph.next_name("cell"));
  }
  Name add(const Name& x, const Name& y) { return node("Add", {x, y}); }
  Name subtract(const Name& x, const Name& y) { return node("Sub", {x, y}); }
  Name multiply(const Name& x, const Name& y) { return node("Mul", {x, y}); }
  Name add_product(const Name& x, const Name& y, const Name& z) { return add(x, multiply(y, z)); }
  Name sigmoid(const Name& x) { return node("Sigmoid", {x}); }
  Name tanh(const Name& x) { return node("Tanh", {x}); }

  OnnxGraph& graph;
};

template <class Cell>
class RecurrentOp : public Op {
 public:
  explicit RecurrentOp(const std::vector<Tensor>& parts)
      : from_input_(parts[0], parts[1]),
        from_hidden_(parts[2], parts[3]),
        width_(parts[2].size(1)) {}

  void run_cpu(CpuRows& rows) const override {
    from_input_.run_cpu(rows);
    apply_layer(from_hidden_.layer(), rows.hidden, rows.hidden_stride, rows.count, rows.spare[1]);
    const size_t output_stride = DenseLayer::padded(width_);
    FloatMath math;
    for (size_t row = 0; row < rows.count; ++row) {
      float* hidden = rows.hidden + row * rows.hidden_stride;
      for (size_t unit = 0; unit < width_; ++unit) {
        std::array<float, Cell::kGates> a{};
        std::array<float, Cell::kGates> b{};
        std::array<float, Cell::kStates.size()> state{};
        for (size_t k = 0; k < a.size(); ++k) {
          a[k] = rows.values[row * rows.stride + k * width_ + unit];
          b[k] = rows.spare[1][row * rows.stride + k * width_ + unit];
        }
        for (size_t k = 0; k < state.size(); ++k) state[k] = hidden[k * width_ + unit];
        Cell::step(math, a.data(), b.data(), state.data());
        for (size_t k = 0; k < state.size(); ++k) hidden[k * width_ + unit] = state[k];
      }
      std::copy_n(hidden, width_, rows.spare[0] + row * output_stride);
    }
    rows.advance(output_stride);
    rows.hidden += Cell::kStates.size() * width_;
  }

  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override {
    sdk::Texts state;
    for (const char* name : Cell::kStates) state.push_back(graph.state(name, width_));
    const sdk::Texts a = graph.split(from_input_.write_onnx(graph, x), Cell::kGates);
    const sdk::Texts b = graph.split(from_hidden_.write_onnx(graph, state[0]), Cell::kGates);
    OnnxMath math{graph};
    Cell::step(math, a.data(), b.data(), state.data());
    for (size_t k = 0; k < state.size(); ++k)
      graph.node("Identity", {state[k]}, Cell::kStates[k] + std::string("_out"));
    return state[0];
  }

 private:
  DenseOp from_input_, from_hidden_;
  size_t width_;
};

template <class Cell>
class Recurrent : public Network {
 public:
  Recurrent(int inputs, int width) {
    const int gates = Cell::kGates * width;
    sizes_ = {width, std::max(inputs, gates), static_cast<int>(Cell::kStates.size()) * width,
              4.0 * gates};
    const Parameter::Initializer init = Parameter::uniform(1 / std::sqrt(width));
    parameters_ = {{"input_weight", {gates, inputs}, init, {Growth::kInputs, true}},
                   {"input_bias", {gates}, init},
                   {"hidden_weight", {gates, width}, init},
                   {"hidden_bias", {gates}, init}};
  }

  static NetworkPtr make(int inputs, int width) {
    return std::make_shared<Recurrent>(inputs, width);
  }

  // Backpropagation through time stops at the first step, and where an episode's end zeroes the
  // state.
  Tensor forward(const Tensor& rows, const Tensor& flat, Memory& memory) const override {
    const std::vector<Tensor> part = parts(flat);
    std::vector<Tensor> state;
    for (size_t k = 0; k < Cell::kStates.size(); ++k) state.push_back(memory.take(sizes_.outputs));
    const std::vector<Tensor> steps = at::linear(rows, part[0], part[1]).split(state[0].size(0));
    std::vector<Tensor> outputs;
    TensorMath math;
    for (int64_t t = 0; t < std::ssize(steps); ++t) {
      const std::vector<Tensor> a = steps[t].chunk(Cell::kGates, 1);
      const std::vector<Tensor> b = at::linear(state[0], part[2], part[3]).chunk(Cell::kGates, 1);
      Cell::step(math, a.data(), b.data(), state.data());
      outputs.push_back(state[0]);
      if (!memory.continues().defined()) continue;
      for (Tensor& one : state) one = one * memory.continues()[t].unsqueeze(1);
    }
    for (const Tensor& one : state) memory.give(one);
    return at::cat(outputs);
  }

  void freeze(const Tensor& flat, Ops& ops) const override {
    ops.push_back(std::make_shared<RecurrentOp<Cell>>(parts(flat)));
  }
};

const MemoryType kGru("gru", Recurrent<GruCell>::make);
const MemoryType kLstm("lstm", Recurrent<LstmCell>::make);

}  // namespace
}  // namespace tandem::algos
