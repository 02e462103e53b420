// FlashSAC's network: residual blocks with batch normalisation, and weight rows of unit norm.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/adam.hpp"
#include "nn/layers.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

struct ResidualShape {
  static constexpr int kExpansion = 4;

  int inputs, width, blocks, outputs;
  int members;  // ensemble size
  float norm_momentum = 0.01F;

  int widest() const { return std::max({inputs, kExpansion * width, outputs}); }
  double parameter_count() const;
  // Floats saved per row for the backward pass.
  double activation_count() const;
};

class ResidualNetwork {
 public:
  ResidualNetwork(const ResidualShape& shape, sdk::Random random, at::Device device);

  // The parameters and running statistics of one copy of the network, online or target.
  struct State {
    Tensor flat;
    Tensor statistics;  // batch normalisation's: each mean and variance, flat too
  };
  State online() const { return {parameters(), statistics_}; }
  // Detached parameters: gradients reach only the input.
  State frozen() const { return {parameters().detach(), statistics_}; }

  // All rows of `input` [B, inputs] are normalised together. Gives [M, rows, outputs] for `rows` of
  // them from `first` on.
  Tensor operator()(const Tensor& input, const State& state, NormMode mode, int64_t first,
                    int64_t rows) const;
  Tensor operator()(const Tensor& input, const State& state, NormMode mode) const {
    return (*this)(input, state, mode, 0, input.size(0));
  }

  // Projects the weights back onto their norm constraints. Call it after each optimiser step.
  void normalize_weights() const;

  const Tensor& parameters() const { return parameters_.flat(); }
  const Tensor& statistics() const { return statistics_; }
  Adam make_optimizer(const AdamOptions& options) const { return {parameters_, options}; }
  // For a single member, using its running statistics.
  FrozenNetwork freeze() const;
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  // A batch normalisation, and the weight that comes before it. The input's has none.
  struct Stage {
    Tensor weight, gain, bias;
    RunningMoments running;
  };
  struct Layout {
    Stage input;
    Tensor embedding;
    std::vector<Stage> stages;  // two for each block
    Tensor final_gain, head_weight, head_bias;
  };
  Layout unflatten(const State& state) const;

  ResidualShape shape_;
  Parameters parameters_;
  Tensor statistics_;
  Layout layout_;  // of frozen()
};

// Rescales both so that |gain|^2 + |bias|^2 = width.
void normalize_gain_and_bias(const Tensor& gain, const Tensor& bias);

}  // namespace tandem::algos
