// The control loop, from connecting to the robot until a signal.
#pragma once

#include "controller/settings.hpp"
#include "policy/policy.hpp"

namespace deploy {

// Throws, having sent no command, if the robot is absent, is another model, or has another
// controller. Once it has sent a command, the last that it sends is damping.
void control(const RobotModel& robot, Policy& policy, const Settings& settings);

}  // namespace deploy
