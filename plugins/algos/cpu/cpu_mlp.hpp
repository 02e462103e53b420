// A whole network of linear layers and ELUs as one differentiable operation, on the CPU.
//
// Each block of rows passes through all layers while it is in cache. Threads synchronise once in
// the forward pass and once in the backward pass.
#pragma once

#include <vector>

#include "common/tensors.hpp"

namespace tandem::algos {

// Whether `input` is a float32 matrix on the CPU, with autocast off.
bool can_use_cpu_mlp(const Tensor& input);

// `flat` starts with each layer's weight [outputs, inputs] and bias.
Tensor cpu_elu_mlp(const Tensor& input, const Tensor& flat, const std::vector<int>& widths);

}  // namespace tandem::algos
