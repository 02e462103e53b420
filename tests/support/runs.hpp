// Training with the C99 learner and device, in a temporary folder.
#pragma once

#include "experiment/training.hpp"
#include "support/test_env.hpp"

namespace tandem {

class Runs : public ::testing::Test {
 protected:
  static Request request(sdk::Texts settings = {}) {
    settings.insert(settings.begin(), {"algorithm.plugin=linear", "accelerator.plugin=staged",
                                       "task.episode_seconds=0.2", "checkpoint.every_seconds=0"});
    return request_with(settings);
  }
  void train(const std::string& name, const Request& request) {
    EXPECT_EQ(Training(request, path(name), controls).run([](const Json&) {}), Ending::kFinished);
  }
  void resume(const std::string& name, const sdk::Texts& changes = {}) {
    Training(path(name), request_with(changes).flags, controls).run([](const Json&) {});
  }
  fs::path path(const std::string& name) const { return folder.path() / name; }
  std::string policy(const std::string& name) const {
    return read_file(path(name) / "export/policy.onnx");
  }
  std::vector<double> logged(const std::string& name, const char* key) const {
    std::vector<double> values;
    std::ifstream file(path(name) / "metrics.jsonl");
    for (std::string line; std::getline(file, line);) values.push_back(Json::parse(line).at(key));
    return values;
  }

  TestFolder folder;
  StopFlag stop = false, skip_replay = false;
  const Controls controls{stop, skip_replay};
};

}  // namespace tandem
