// Comparing a recording with the model: its units, joint order, limits and height.
#pragma once

#include "ground.hpp"
#include "io/motion_file.hpp"
#include "posed_robot.hpp"

namespace tandem::tasks {

// Converts the units and the joint order where the model leaves no ambiguity, warns of small
// mismatches, and adds large ones to `recording.problems`.
void check_recording(const std::string& path, const PosedRobot& robot, const Ground& ground,
                     Recording& recording);

}  // namespace tandem::tasks
