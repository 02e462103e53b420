#include "nn/encoder.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <numeric>
#include <span>

namespace tandem::algos {
namespace {

constexpr float kLengthEpsilon = 1e-8F;  // added to a squared length

class EncoderOp : public Op {
 public:
  EncoderOp(Ops encoder, const Encoding& encoding)
      : encoder_(std::move(encoder)),
        encoded_(encoding.encoded.indices()),
        kept_(encoding.kept.indices()),
        outputs_(encoding.encoder->sizes().outputs),
        unit_from_(encoding.unit_from < 0 ? outputs_ : encoding.unit_from),
        squash_(encoding.squash) {}

  // The kept columns wait in `skip`, so the encoder has no residual block or encoder of its own.
  void run_cpu(CpuRows& rows) const override {
    const size_t width = kept_.size() + outputs_;
    for (size_t row = 0; row < rows.count; ++row) {
      const float* from = rows.values + row * rows.stride;
      const auto column = [from](int64_t index) { return from[index]; };
      std::transform(kept_.begin(), kept_.end(), rows.skip + row * width, column);
      std::transform(encoded_.begin(), encoded_.end(), rows.spare[0] + row * encoded_.size(),
                     column);
    }
    rows.advance(encoded_.size());
    for (const auto& op : encoder_) op->run_cpu(rows);
    for (size_t row = 0; row < rows.count; ++row) {
      float* code = rows.skip + row * width + kept_.size();
      std::copy_n(rows.values + row * rows.stride, outputs_, code);
      for (size_t i = 0; squash_ == Squash::kTanh && i < outputs_; ++i)
        code[i] = std::tanh(code[i]);
      const std::span unit(code + unit_from_, outputs_ - unit_from_);
      const float length =
          std::sqrt(std::inner_product(unit.begin(), unit.end(), unit.begin(), kLengthEpsilon));
      for (float& value : unit) value /= length;
    }
    std::swap(rows.values, rows.skip);
    rows.stride = width;
  }

  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override {
    const std::string name = graph.next_name("encoder");
    std::string code = graph.gather(x, encoded_, name + ".input");
    for (const auto& op : encoder_) code = op->write_onnx(graph, code);
    if (squash_ == Squash::kTanh) code = graph.node("Tanh", {code}, name + ".tanh");
    sdk::Texts parts;
    if (!kept_.empty()) parts.push_back(graph.gather(x, kept_, name + ".kept"));
    std::vector<int64_t> all(outputs_);
    std::iota(all.begin(), all.end(), 0);
    const auto unit = all.begin() + static_cast<ptrdiff_t>(unit_from_);
    if (unit_from_ > 0) parts.push_back(graph.gather(code, {all.begin(), unit}, name + ".plain"));
    if (unit != all.end()) {
      const std::string raw = graph.gather(code, {unit, all.end()}, name + ".raw");
      const double axis = 1;
      std::string length =
          graph.node("ReduceSumSquare", {raw}, name + ".square",
                     {{"axes", TANDEM_VALUE_INTEGER | TANDEM_VALUE_LIST, {1, &axis, nullptr}}});
      length = graph.node("Add",
                          {length, graph.constant(name + ".epsilon", std::vector{kLengthEpsilon})},
                          name + ".floored");
      parts.push_back(
          graph.node("Div", {raw, graph.node("Sqrt", {length}, name + ".length")}, name + ".unit"));
    }
    return graph.concatenate(parts, name);
  }

 private:
  Ops encoder_;
  std::vector<int64_t> encoded_, kept_;
  size_t outputs_, unit_from_;
  Squash squash_;
};

class Encoder : public Network {
 public:
  Encoder(int inputs, Encoding encoding) : encoding_(std::move(encoding)) {
    const Sizes& inner = encoding_.encoder->sizes();
    const int outputs = encoding_.kept.size() + inner.outputs;
    sizes_ = {.outputs = outputs,
              .widest = std::max({inputs, outputs, inner.widest}),
              .activations = inner.activations + encoding_.encoded.size() + outputs};
    parameters_ = encoding_.encoder->parameters();
    // Its inputs are not the actor's, so a warm start cannot add any.
    for (Parameter& parameter : parameters_) parameter.growth = {};
  }

  Tensor forward(const Tensor& rows, const Tensor& flat, Memory& memory) const override {
    Tensor code = encoding_.encoder->forward(encoding_.encoded.of(rows),
                                             encoding_.detached ? flat.detach() : flat, memory);
    if (encoding_.squash == Squash::kTanh) code = code.tanh();
    if (const int first = encoding_.unit_from; first >= 0) {
      code = at::cat({code.slice(1, 0, first), unit_length(code.slice(1, first))}, 1);
    }
    return encoding_.kept.blocks.empty() ? code : at::cat({encoding_.kept.of(rows), code}, 1);
  }

  void freeze(const Tensor& flat, Ops& ops) const override {
    Ops encoder;
    encoding_.encoder->freeze(flat, encoder);
    ops.push_back(std::make_shared<EncoderOp>(std::move(encoder), encoding_));
  }

 private:
  const Encoding encoding_;
};

}  // namespace

Columns Columns::newest(const TandemObservationGroup& group, int frames) {
  Columns columns;
  for (const TandemObservedTerm* term : std::span(group.terms, group.term_count)) {
    const int count = std::min(frames, term->history);
    columns.blocks.push_back(
        {term->column + (term->history - count) * term->width, count * term->width});
  }
  return columns;
}

int Columns::size() const {
  int size = 0;
  for (const Block& block : blocks) size += frames * block.width;
  return size;
}

std::vector<int64_t> Columns::indices() const {
  std::vector<int64_t> indices;
  for (int frame = 0; frame < frames; ++frame) {
    for (const auto [first, width] : blocks) {
      for (int i = 0; i < width; ++i) indices.push_back(first + frame * width + i);
    }
  }
  return indices;
}

Tensor Columns::of(const Tensor& rows) const {
  std::vector<Tensor> views;
  for (const auto [first, width] : blocks) {
    views.push_back(rows.narrow(1, first, int64_t{frames} * width).unflatten(1, {frames, width}));
  }
  return (views.size() == 1 ? views[0].contiguous() : at::cat(views, 2)).flatten(1);
}

NetworkPtr encode(int inputs, Encoding encoding) {
  return std::make_shared<Encoder>(inputs, std::move(encoding));
}

Tensor unit_length(const Tensor& x) {
  return x / (x.square().sum(-1, true) + kLengthEpsilon).sqrt();
}

}  // namespace tandem::algos
