// An exported network, in ONNX Runtime.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

inline nlohmann::json read_json(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return nlohmann::json::parse(file);
}

class Policy {
 public:
  using Floats = std::vector<float>;

  // Throws unless the network reproduces test_vectors.json. `memory` is that of policy.json.
  Policy(const std::filesystem::path& folder, const nlohmann::json& memory)
      : session_(runtime_, (folder / "policy.onnx").c_str(), one_thread()) {
    for (const nlohmann::json& state : memory) {
      ports_.push_back(
          {state.at("input"), state.at("output"), Floats(state.at("width").get<size_t>())});
    }
    const nlohmann::json vectors = read_json(folder / "test_vectors.json");
    for (size_t row = 0; row < vectors.at("obs").size(); ++row) {
      for (Port& port : ports_) vectors.at(port.input).at(row).get_to(port.values);
      const std::vector<Floats> outputs = run();
      for (size_t i = 0; i < ports_.size(); ++i) {
        const Floats expected = vectors.at(ports_[i].output).at(row);
        const auto is_close = [](float a, float b) { return std::abs(a - b) < 1e-3F; };
        if (!std::equal(outputs[i].begin(), outputs[i].end(), expected.begin(), expected.end(),
                        is_close)) {
          throw std::runtime_error("policy.onnx disagrees with test_vectors.json");
        }
      }
    }
    reset();
  }

  // Zeroes the hidden state, as at the start of an episode.
  void reset() {
    for (Port& port : ports_) std::fill(port.values.begin(), port.values.end(), 0.0F);
  }

  Floats act(Floats observation) {
    ports_[0].values = std::move(observation);
    const std::vector<Floats> outputs = run();
    for (size_t i = 1; i < ports_.size(); ++i) ports_[i].values = outputs[i];
    return outputs[0];
  }

 private:
  // An input with its values, and its output. After the first, each output is the next step's
  // input.
  struct Port {
    std::string input, output;
    Floats values;
  };

  std::vector<Floats> run() {
    std::vector<const char*> input_names;
    std::vector<const char*> output_names;
    std::vector<Ort::Value> inputs;
    for (Port& port : ports_) {
      const std::array<int64_t, 2> shape{1, std::ssize(port.values)};
      input_names.push_back(port.input.c_str());
      output_names.push_back(port.output.c_str());
      inputs.push_back(Ort::Value::CreateTensor(
          Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), port.values.data(),
          port.values.size(), shape.data(), shape.size()));
    }
    std::vector<Floats> outputs;
    for (const Ort::Value& output :
         session_.Run(Ort::RunOptions(), input_names.data(), inputs.data(), inputs.size(),
                      output_names.data(), output_names.size())) {
      const auto* first = output.GetTensorData<float>();
      outputs.emplace_back(first, first + output.GetTensorTypeAndShapeInfo().GetElementCount());
    }
    return outputs;
  }

  static Ort::SessionOptions one_thread() {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    return options;
  }

  Ort::Env runtime_;
  Ort::Session session_;
  std::vector<Port> ports_{{"obs", "action", {}}};
};
