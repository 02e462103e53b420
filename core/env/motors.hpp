// A task's "robot.motor": the torque-speed curves of its servos.
#pragma once

#include "env/entity.hpp"

namespace tandem {

// The larger size of the two limits of an actuator's torque; infinite if the engine states none.
double peak_torque(const TandemModelInfo& model, int actuator);

// Fills `layout.motors`. With no "motor", each curve is flat at the joint's limit of torque.
void read_motors(const Model& model, const Entity& robot, const Section& section,
                 BatchLayout& layout);

// Has the engine simulate them. It refuses `key` if the engine cannot.
void use_motors(const Model& model, const Section& section, const char* key, BatchLayout& layout);

}  // namespace tandem
