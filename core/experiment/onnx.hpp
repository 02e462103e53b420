// Writing a learner's policy as an ONNX model.
#pragma once

#include <string>

#include "pipeline/learner.hpp"

namespace tandem {

struct OnnxModel {
  // The ports NAME_in and NAME_out, for the next `width` floats of the hidden state.
  struct State {
    std::string name;
    int width;
  };

  std::string bytes;  // they depend on the weights alone, and hold no time, path or release
  std::vector<State> states;
};

OnnxModel onnx_model(const Learner& learner, const Task& task);

}  // namespace tandem
