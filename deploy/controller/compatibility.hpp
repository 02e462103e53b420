// Whether a robot can run an export.
#pragma once

#include "policy/description.hpp"
#include "unitree/robots.hpp"

namespace deploy {

// The robot that the export is for. Throws BadInput, with the reason, if none can run it.
const RobotModel& robot_for(const Description& policy);

}  // namespace deploy
