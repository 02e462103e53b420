// Reading a recorded motion: an npz or a CSV file. docs/motions.md gives the layouts.
#pragma once

#include <string>
#include <vector>

#include "arrays.hpp"

namespace tandem::tasks {

inline constexpr size_t kBaseColumns = 7;

struct Recording {
  double frames_per_second = 0;
  // For each frame: the base's position and wxyz quaternion, then each joint.
  std::vector<std::vector<double>> poses{};
  bool has_joint_names = false, has_quaternion_order = false, has_joint_units = false;
  // [frames, bodies, 3] and [frames, bodies, 4], where the file has them.
  Array body_positions{}, body_quaternions{};
  std::vector<std::vector<double>> object_poses{};  // for each frame, if the robot has an object
  // Signs that the file was misread, each with its fix. With "strict", they are errors.
  std::vector<std::string> problems{};
};

struct RecordedRobot {
  std::string base;
  std::vector<std::string> joints;  // also the order of columns that have no name
  bool has_object = false;
};

Recording read_recording(const std::string& path, const RecordedRobot& robot);
Recording read_csv_motion(const std::string& path, std::string text, const RecordedRobot& robot);
Recording read_npz_motion(const std::string& path, const std::string& bytes,
                          const RecordedRobot& robot);

// In lower case, with letters and digits alone.
std::string normalised_name(const std::string& name);
// For each of the robot's joints, the columns that have its name.
std::vector<std::vector<size_t>> find_joints(const RecordedRobot& robot,
                                             const std::vector<std::string>& names);
// By name if any joint is named, or else in order from `first`. `names` has one for each column.
std::vector<size_t> joint_columns(const std::string& path, const RecordedRobot& robot,
                                  const std::vector<std::string>& names, size_t first,
                                  Recording& recording);

}  // namespace tandem::tasks
