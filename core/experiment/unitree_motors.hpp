// The order of the motors in Unitree's messages.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace tandem {

inline std::vector<std::string> go2_motor_names() {
  std::vector<std::string> names;
  for (const std::string leg : {"FR", "FL", "RR", "RL"}) {
    for (const char* joint : {"_hip", "_thigh", "_calf"}) names.push_back(leg + joint + "_joint");
  }
  return names;
}

inline std::vector<std::string> g1_motor_names() {
  std::vector<std::string> names;
  const auto add = [&](std::initializer_list<std::string> parts,
                       std::initializer_list<const char*> joints) {
    for (const std::string& part : parts) {
      for (const char* joint : joints) names.push_back(part + joint + "_joint");
    }
  };
  add({"left_", "right_"},
      {"hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"});
  add({"waist_"}, {"yaw", "roll", "pitch"});
  add({"left_", "right_"}, {"shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow",
                            "wrist_roll", "wrist_pitch", "wrist_yaw"});
  return names;
}

// Each joint's motor. Empty unless the joints are all those of a Go2, or of a G1 with 29 or 23.
inline std::vector<int> unitree_motors(const std::vector<std::string>& joints) {
  std::vector<std::string> small_g1 = g1_motor_names();
  for (const int missing : {13, 14, 20, 21, 27, 28}) small_g1[missing].clear();
  for (const std::vector<std::string>& names : {go2_motor_names(), g1_motor_names(), small_g1}) {
    std::vector<std::string> present = names;
    std::erase(present, "");
    if (!std::is_permutation(present.begin(), present.end(), joints.begin(), joints.end()))
      continue;
    std::vector<int> motors;
    motors.reserve(joints.size());
    for (const std::string& joint : joints) {
      motors.push_back(
          static_cast<int>(std::find(names.begin(), names.end(), joint) - names.begin()));
    }
    return motors;
  }
  return {};
}

}  // namespace tandem
