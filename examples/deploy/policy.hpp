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
  // Refuses to run unless it gives the actions that training gave.
  explicit Policy(const std::filesystem::path& folder)
      : session_(runtime_, (folder / "policy.onnx").c_str(), one_thread()) {
    const nlohmann::json vectors = read_json(folder / "test_vectors.json");
    for (size_t row = 0; row < vectors.at("obs").size(); ++row) {
      const std::vector<float> action = act(vectors["obs"][row]);
      const std::vector<float> expected = vectors.at("action").at(row);
      const auto is_close = [](float a, float b) { return std::abs(a - b) < 1e-3F; };
      if (!std::equal(action.begin(), action.end(), expected.begin(), expected.end(), is_close)) {
        throw std::runtime_error("policy.onnx disagrees with test_vectors.json");
      }
    }
  }

  std::vector<float> act(std::vector<float> observation) {
    const std::array<int64_t, 2> shape{1, std::ssize(observation)};
    const Ort::Value input = Ort::Value::CreateTensor(
        Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), observation.data(),
        observation.size(), shape.data(), shape.size());
    const char* input_name = "obs";
    const char* output_name = "action";
    const auto outputs = session_.Run(Ort::RunOptions(), &input_name, &input, 1, &output_name, 1);
    const auto* action = outputs[0].GetTensorData<float>();
    return {action, action + outputs[0].GetTensorTypeAndShapeInfo().GetElementCount()};
  }

 private:
  static Ort::SessionOptions one_thread() {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    return options;
  }

  Ort::Env runtime_;
  Ort::Session session_;
};
