// A multilayer perceptron: linear layers with an activation between them.
#pragma once

#include "nn/network.hpp"

namespace tandem::algos {

struct MlpShape {
  std::vector<int> widths;  // inputs, hidden layers, outputs
  Activation activation = Activation::kElu;
  // Networks that share their input and nothing else. Several give [members, B, outputs], and
  // cannot be frozen.
  int members = 1;
  // If given, the last weights are normal with this deviation, and the last biases are 0.
  std::optional<double> head_std{};
};

NetworkPtr make_mlp(MlpShape shape);

}  // namespace tandem::algos
