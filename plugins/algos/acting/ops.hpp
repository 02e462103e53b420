// The operations of a frozen network. Each runs on the CPU without LibTorch, and exports to ONNX.
#pragma once

#include <array>
#include <memory>

#include "acting/onnx_graph.hpp"
#include "common/tensors.hpp"
#include "cpu/dense_kernel.hpp"

namespace tandem::algos {

// The activations of a forward pass. Each buffer holds `count` rows of the widest layer, padded.
struct CpuRows {
  // Makes `spare[0]`, which an op has just written, the current values.
  void advance(size_t new_stride) {
    std::swap(values, spare[0]);
    stride = new_stride;
  }

  size_t count;
  float* values;
  size_t stride;
  std::array<float*, 2> spare;
  float* skip;    // holds the input of a residual block
  float* hidden;  // the first row's state. An op updates its own in place, then moves this past it.
  size_t hidden_stride;
};

class Op {
 public:
  virtual ~Op() = default;
  // It allocates nothing, and a row's result does not depend on the others.
  virtual void run_cpu(CpuRows& rows) const = 0;
  // Returns the name of its output.
  virtual std::string write_onnx(OnnxGraph& graph, const std::string& x) const = 0;
};
using Ops = std::vector<std::shared_ptr<const Op>>;

// activation(x W^T + b)
class DenseOp : public Op {
 public:
  // `weight` is [outputs, inputs]. All are on the CPU, and the last two are for kNormSilu.
  DenseOp(const Tensor& weight, const Tensor& bias, Activation activation = Activation::kNone,
          const Tensor& norm_gain = {}, const Tensor& norm_bias = {});

  const DenseLayer& layer() const { return layer_; }
  void run_cpu(CpuRows& rows) const override;
  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override;
  // Exports the first `outputs` of x W^T + b. The constants' names begin with `name`.
  std::string write_linear(const OnnxGraph& graph, const std::string& x, size_t outputs,
                           const std::string& name, const std::string& output) const;

 private:
  DenseLayer layer_;
};

// x + block(x). The block ends with a DenseOp, and has no residual block of its own.
class ResidualOp : public Op {
 public:
  explicit ResidualOp(Ops block) : block_(std::move(block)) {}

  void run_cpu(CpuRows& rows) const override;
  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override;

 private:
  Ops block_;
};

// x / sqrt(mean(x^2) + kRmsEpsilon)
class RmsNormOp : public Op {
 public:
  explicit RmsNormOp(size_t width) : width_(width) {}

  void run_cpu(CpuRows& rows) const override;
  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override;

 private:
  size_t width_;
};

}  // namespace tandem::algos
