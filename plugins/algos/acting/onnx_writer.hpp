// Describing a frozen network to the host's ONNX builder.
#pragma once

#include "acting/frozen_network.hpp"

namespace tandem::algos {

// The whole graph, from "obs" to "action". With a `squash_scale`, the action is that times the tanh
// of as many of the network's outputs.
void write_onnx(const FrozenNetwork& network, const std::vector<float>& squash_scale,
                const TandemOnnxBuilder& builder);

}  // namespace tandem::algos
