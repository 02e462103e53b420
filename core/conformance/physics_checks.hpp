// Checks a physics plugin against analytic mechanics and the contract of physics.h.
#pragma once

#include "conformance/scene.hpp"

namespace tandem::conformance {

struct PhysicsCheck {
  std::string name;
  // It throws if the engine fails, and otherwise gives a remark, which may be empty.
  std::function<std::string(const Engine&)> run;
};

// The description, ranges, resets, restoring and divergence, on the model that the manifest gives
// as an example, or else on a driven pendulum. No engine may refuse it.
std::string check_contract(const Engine& engine);
// Motion, contacts, actuators and pushes.
std::vector<PhysicsCheck> mechanics_checks();
// Randomisation, partial resets, save and restore, and divergence.
std::vector<PhysicsCheck> batch_checks();

}  // namespace tandem::conformance
