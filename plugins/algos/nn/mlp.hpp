// Linear layers with an activation between them.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/normalizers.hpp"
#include "common/parameters.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

struct MlpShape {
  std::vector<int> widths;  // inputs, hidden layers, outputs
  Activation activation = Activation::kElu;
  int members = 1;  // networks that share their input and nothing else
  // If given, the last weights are normal with this deviation, and the last biases are 0.
  std::optional<double> head_deviation{};
  // Free parameters, such as a policy's deviations.
  std::vector<float> extra{};

  int widest() const { return *std::max_element(widths.begin(), widths.end()); }
  double parameter_count() const;
  // The floats that one row leaves for the backward pass.
  double activation_count() const;
};

class Mlp {
 public:
  Mlp(MlpShape shape, sdk::Random random, at::Device device);

  struct Output {
    Tensor rows;  // [B, outputs], or with several members [M, B, outputs]
    Tensor extra;
  };
  // `flat` stands in for the parameters.
  Output operator()(const Tensor& input, const Tensor& flat) const;
  Output operator()(const Tensor& input) const { return (*this)(input, parameters()); }

  const Tensor& parameters() const { return parameters_.flat(); }
  Tensor extra(const Tensor& flat) const { return parameters_.parts(flat).back(); }
  // For one member.
  FrozenNetwork freeze(const Normalizer& normalizer) const;
  void list(const std::string& name, NamedTensors& tensors) const {
    parameters_.list(name, tensors);
  }

 private:
  MlpShape shape_;
  Parameters parameters_;
};

// A layer for acting, from a weight [outputs, inputs] and a bias on the CPU.
DenseLayer freeze_layer(const Tensor& weight, const Tensor& bias, Activation activation);

}  // namespace tandem::algos
