// A small model and a batch of it, for the checks of a physics plugin.
#pragma once

#include <optional>

#include "env/batch.hpp"
#include "host/config.hpp"

namespace tandem::conformance {

inline constexpr double kTimestep = 0.001, kGravity = 10;

struct Engine {
  Provider provider;
  const Section& physics;        // the run manifest's section
  std::filesystem::path folder;  // for the models' files
};

// Writes a model with this MJCF within <worldbody> and within <actuator>, and returns its path.
std::string write_model(const std::filesystem::path& folder, const std::string& bodies,
                        const std::string& actuators);

class Scene {
 public:
  // If the engine refuses the model as unsupported, the check is skipped.
  Scene(const Engine& engine, const std::string& bodies, const std::string& actuators = "");

  const Model& model() const { return model_; }
  int find(TandemObjectType type, const std::string& name) const;
  TandemFrame frame(TandemObjectType type, const std::string& name) const {
    return {type, find(type, name)};
  }

  // Creates the batch with every environment in the home state. Edit the rows, then call `reset`.
  void create_batch(BatchLayout layout, int envs = 1);
  Batch& batch() { return *batch_; }
  const TandemPhysicsArrays& arrays() const { return batch_->arrays(); }
  // An empty mask resets every environment.
  void reset(std::vector<uint8_t> mask = {}) const;
  // Simulates `seconds`, several substeps per call.
  void run(double seconds) const;

 private:
  const Section& physics_;
  Model model_;
  std::optional<Batch> batch_;
  int envs_ = 0;
};

// Fails, naming `what`, unless each found value is within `tolerance` of the expected one.
void expect_near(const std::string& what, const double* found, const sdk::Numbers& expected,
                 double tolerance);

}  // namespace tandem::conformance
