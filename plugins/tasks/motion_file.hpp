// Reading a recorded motion: an npz file, or a CSV file in Unitree's or BONES-SEED's layout.
#pragma once

#include <string>
#include <vector>

namespace tandem::tasks {

struct Recording {
  double frames_per_second;
  // For each frame: the base's position and wxyz quaternion, then each joint.
  std::vector<std::vector<double>> poses;
};

struct RecordedRobot {
  std::string base;
  std::vector<std::string> joints;  // also the order of columns that have no name
};

Recording read_recording(const std::string& path, const RecordedRobot& robot);

}  // namespace tandem::tasks
