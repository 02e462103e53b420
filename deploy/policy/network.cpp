#include "policy/network.hpp"

#include <fmt/core.h>
#include <onnxruntime_cxx_api.h>

namespace deploy {

struct Network::Runtime {
  explicit Runtime(const std::filesystem::path& file)
      : session(environment, file.c_str(), one_thread()) {}

  static Ort::SessionOptions one_thread() {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    return options;
  }

  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL};  // errors arrive as exceptions
  Ort::Session session;
  Ort::RunOptions options;
};

Network::Network(const std::filesystem::path& folder, const Description& description) {
  ports_.push_back(
      {"obs", "action", Floats(description.observation_width()), description.actions.size()});
  for (const auto& [input, output, width] : description.memory)
    ports_.push_back({input, output, Floats(width), width});
  const std::filesystem::path file = folder / "policy.onnx";
  try {
    runtime_ = std::make_unique<Runtime>(file);
    check(Field::read(folder / "test_vectors.json"));
  } catch (const Ort::Exception& error) {
    throw BadInput(fmt::format("{} does not run as policy.json says ({}); export the policy again",
                               file.string(), error.what()));
  }
  reset();
}

Network::~Network() = default;

void Network::reset() {
  for (Port& port : ports_) std::fill(port.values.begin(), port.values.end(), 0.0F);
}

Floats Network::act(Floats observation) {
  ports_[0].values = std::move(observation);
  const std::vector<Floats> outputs = run();
  for (size_t i = 1; i < ports_.size(); ++i) ports_[i].values = outputs[i];
  return outputs[0];
}

void Network::cancel() { runtime_->options.SetTerminate(); }

std::vector<Floats> Network::run() {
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
       runtime_->session.Run(runtime_->options, input_names.data(), inputs.data(), inputs.size(),
                             output_names.data(), output_names.size())) {
    const Port& port = ports_[outputs.size()];
    const auto shape = output.GetTensorTypeAndShapeInfo();
    if (shape.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT ||
        shape.GetElementCount() != port.output_width) {
      throw Ort::Exception(fmt::format("{} is not {} floats", port.output, port.output_width),
                           ORT_INVALID_GRAPH);
    }
    const auto* first = output.GetTensorData<float>();
    outputs.emplace_back(first, first + port.output_width);
  }
  return outputs;
}

void Network::check(const Field& vectors) {
  constexpr double kTolerance = 1e-3;
  const size_t rows = vectors["obs"].items().size();
  if (rows == 0) vectors["obs"].reject("has no rows; export the policy again");
  for (size_t row = 0; row < rows; ++row) {
    for (Port& port : ports_) {
      const Numbers given = vectors[port.input].items(rows)[row].numbers(port.values.size());
      port.values.assign(given.begin(), given.end());
    }
    const std::vector<Floats> outputs = run();
    for (size_t i = 0; i < ports_.size(); ++i) {
      const std::vector<Field> expected =
          vectors[ports_[i].output].items(rows)[row].items(outputs[i].size());
      for (size_t k = 0; k < expected.size(); ++k) {
        if (std::abs(outputs[i][k] - expected[k].number()) < kTolerance) continue;
        expected[k].reject(
            fmt::format("disagrees with policy.onnx, which gives {}; copy the whole export again",
                        outputs[i][k]));
      }
    }
  }
}

}  // namespace deploy
