// Writing a learner's policy as an ONNX model.
#pragma once

#include <array>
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

// For a controller with an input of its own, and a batch of 1: how each of the actor's values
// follows from that input x.
struct ControllerInput {
  // weights . x[sources] if max |x[gates]| > threshold, and otherwise 0.
  struct Value {
    std::array<int64_t, 2> sources;
    std::array<float, 2> weights{1, 0};
    std::array<int64_t, 3> gates{};
    float threshold = -1;
  };

  int width = 0;
  std::vector<Value> values;
};

OnnxModel onnx_model(const Learner& learner, const Task& task,
                     const ControllerInput* input = nullptr);

// The model of action = obs weights, where `weights` is float32 of [observations, actions].
std::string linear_onnx_model(const DLTensor& weights);

}  // namespace tandem
