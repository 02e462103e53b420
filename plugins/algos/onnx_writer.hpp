// Describing a frozen network to the host's ONNX builder.
#pragma once

#include "frozen_network.hpp"
#include "tandem/abi/algorithm.h"

namespace tandem::algos {

// The whole graph, from "obs" to "action".
void write_onnx(const FrozenNetwork& network, const TandemOnnxBuilder& builder);

}  // namespace tandem::algos
