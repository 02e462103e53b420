// An immutable copy of a normaliser and a network, for acting and for export.
#pragma once

#include <functional>

#include "acting/ops.hpp"

namespace tandem::algos {

// ops((x - mean) * scale)
struct FrozenNetwork {
  // From raw observations [B, inputs] and the hidden state [B, hidden_width], gives the outputs and
  // then the next hidden state, side by side.
  using OnDevice = std::function<Tensor(const Tensor& observation, const Tensor& hidden)>;

  // Scratch floats per row, if no layer or input is wider than `widest`.
  static int scratch_width(int widest) { return 4 * static_cast<int>(DenseLayer::padded(widest)); }

  // The range's outputs, in the scratch memory. The hidden state advances in `args.state`, whose
  // rows are `hidden_width` wide if that is not 0.
  // `raw` holds the range's own rows; if it is null, they are in `args.observation`.
  CpuRows run(const TandemActArgs& args, const float* raw = nullptr) const;
  // Writes the whole graph, from "obs" to "action". With a `squash_scale` of A values, action =
  // squash_scale * tanh(outputs[:A]). The last op must be a DenseOp with no activation.
  void write_onnx(const TandemOnnxBuilder& builder,
                  const std::vector<float>& squash_scale = {}) const;

  std::vector<float> mean, scale;
  Ops ops;
  int outputs, widest, hidden_width;
  // Uploads the weights. A device runs the forward pass that training uses.
  std::function<OnDevice(at::Device)> upload;
};

}  // namespace tandem::algos
