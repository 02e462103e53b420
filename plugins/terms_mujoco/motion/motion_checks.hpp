// Comparing a recording with the model: its units, joint order, limits and height.
#pragma once

#include "ground.hpp"
#include "io/motion_file.hpp"
#include "posed_robot.hpp"

namespace tandem::tasks {

// Corrects what the model decides beyond doubt, warns of what can still be trained on, and adds the
// rest to the recording's doubts.
void check_recording(const std::string& path, const PosedRobot& robot, const Ground& ground,
                     Recording& recording);

}  // namespace tandem::tasks
