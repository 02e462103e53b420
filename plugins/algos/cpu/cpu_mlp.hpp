// A whole network of linear layers and ELUs as one differentiable operation, on the CPU.
//
// A few rows go through every layer while they are in cache, and the threads meet once each way.
#pragma once

#include <vector>

#include "common/tensors.hpp"

namespace tandem::algos {

// Rows of float32 on the CPU, outside autocast.
bool can_use_cpu_mlp(const Tensor& input);

// `flat` starts with each layer's weight [outputs, inputs] and bias.
Tensor cpu_elu_mlp(const Tensor& input, const Tensor& flat, const std::vector<int>& widths);

}  // namespace tandem::algos
