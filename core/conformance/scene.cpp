#include "conformance/scene.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "conformance/check.hpp"
#include "host/files.hpp"

namespace tandem::conformance {
namespace {

constexpr int kSubsteps = 5;

Model load_or_skip(const Engine& engine, const std::string& file) {
  return skip_if_unsupported([&] { return Model(engine.provider, engine.physics, file); });
}

}  // namespace

std::string write_model(const fs::path& folder, const std::string& bodies,
                        const std::string& actuators) {
  const fs::path file = folder / "scene.xml";
  write_atomically(file, fmt::format("<mujoco><compiler angle='radian'/>"
                                     "<option timestep='{}' gravity='0 0 -{}'/>"
                                     "<worldbody>{}</worldbody><actuator>{}</actuator></mujoco>",
                                     kTimestep, kGravity, bodies, actuators));
  return file;
}

Scene::Scene(const Engine& engine, const std::string& bodies, const std::string& actuators)
    : physics_(engine.physics),
      model_(load_or_skip(engine, write_model(engine.folder, bodies, actuators))) {}

int Scene::find(TandemObjectType type, const std::string& name) const {
  return model_.names(physics_, "plugin").object(type, name);
}

void Scene::create_batch(BatchLayout layout, int envs) {
  layout.timestep = kTimestep;
  batch_.emplace(model_, layout, envs_ = envs, 1);
  for (int env = 0; env < envs; ++env) batch_->write_home_state(env);
}

void Scene::reset(std::vector<uint8_t> mask) const {
  if (mask.empty()) mask.assign(envs_, 1);
  batch_->reset({0, envs_, 0}, mask.data());
}

void Scene::run(double seconds) const {
  for (int left = static_cast<int>(std::lround(seconds / kTimestep)); left > 0; left -= kSubsteps) {
    batch_->step({0, envs_, 0}, std::min(left, kSubsteps));
  }
}

void expect_near(const std::string& what, const double* found, const sdk::Numbers& expected,
                 double tolerance) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= tolerance) continue;
    throw failure("{} is {:.5g}, not {:.5g}", what, fmt::join(found, found + expected.size(), " "),
                  fmt::join(expected, " "));
  }
}

}  // namespace tandem::conformance
