// A multilayer perceptron: linear layers with an activation between them.
#pragma once

#include "nn/network.hpp"

namespace tandem::algos {

struct MlpShape {
  std::vector<int> widths;  // inputs, hidden layers, outputs
  Activation activation = Activation::kElu;
  // Ensemble size. Members share only their input. An ensemble outputs [members, B, outputs], and
  // cannot be frozen.
  int members = 1;
  // If given, the output layer starts with weights from N(0, head_std^2) and zero biases.
  std::optional<double> head_std{};
};

NetworkPtr make_mlp(MlpShape shape);

}  // namespace tandem::algos
