// Writing a learner's policy as an ONNX model.
#pragma once

#include <string>

#include "pipeline/learner.hpp"

namespace tandem {

// The bytes depend on the weights alone: they hold no time, path or release.
std::string onnx_model(const Learner& learner, const Task& task);

}  // namespace tandem
