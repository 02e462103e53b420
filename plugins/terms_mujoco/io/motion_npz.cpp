// A recorded motion in an npz file.
#include <algorithm>

#include "motion_file.hpp"
#include "npz.hpp"
#include "rotation.hpp"

namespace tandem::tasks {

Recording read_npz_motion(const std::string& path, const std::string& bytes,
                          const RecordedRobot& robot) {
  const std::map<std::string, std::string> stored = unzip_npz(bytes, path);
  const auto array = [&](const std::string& key) {
    if (!stored.contains(key)) throw bad_file(path, "has no array \"" + key + "\"; add it");
    return parse_npy(stored.at(key), path + ": " + key);
  };
  const Array rate = array("fps");
  if (rate.numbers.size() != 1 || !(rate.numbers[0] >= 1 && rate.numbers[0] <= 1e4)) {
    throw bad_file(path, "fps: give one number from 1 to 10,000");
  }
  const Array joints = array("joint_pos");
  if (joints.shape.size() != 2 || joints.numbers.empty()) {
    throw bad_file(path, "joint_pos: give numbers of the shape [frames, joints]");
  }
  const size_t frames = joints.shape[0];
  const size_t width = joints.shape[1];
  std::vector<std::string> joint_names =
      stored.contains("joint_names") ? array("joint_names").texts : std::vector<std::string>{};
  if (joint_names.size() > width) throw bad_file(path, "joint_names: has more than joint_pos");
  // Columns before the joints are the base's.
  joint_names.insert(joint_names.begin(), width - joint_names.size(), "");
  const size_t first = width == robot.joints.size() + kBaseColumns ? kBaseColumns : 0;
  Recording recording{rate.numbers[0], std::vector<std::vector<double>>(frames)};
  const std::vector<size_t> columns = joint_columns(path, robot, joint_names, first, recording);
  recording.has_quaternion_order = true;
  recording.body_positions = array("body_pos_w");
  recording.body_quaternions = array("body_quat_w");

  for (const auto& [key, size] : {std::pair{"body_pos_w", size_t{3}}, {"body_quat_w", 4}}) {
    const Array& bodies = size == 3 ? recording.body_positions : recording.body_quaternions;
    if (bodies.shape.size() != 3 || bodies.shape[0] != frames || bodies.shape[2] != size ||
        bodies.numbers.empty()) {
      throw bad_file(path, key + (": give numbers of the shape [frames, bodies, " +
                                  std::to_string(size) + "]"));
    }
    size_t base = 0;
    if (stored.contains("body_names")) {
      const std::vector<std::string> names = array("body_names").texts;
      base = std::find(names.begin(), names.end(), robot.base) - names.begin();
      if (base == names.size()) throw bad_file(path, "body_names: has no \"" + robot.base + "\"");
    } else {
      // MuJoCo's first body is the world, which lies at the origin. Other simulators list none.
      const std::vector<double>& positions = recording.body_positions.numbers;
      base = positions.size() >= 3 && vector_at(positions.data()) == Vector{} ? 1 : 0;
    }
    if (base >= bodies.shape[1]) throw bad_file(path, key + std::string(": lacks the base"));
    for (size_t frame = 0; frame < frames; ++frame) {
      const double* value = &bodies.numbers[(frame * bodies.shape[1] + base) * size];
      recording.poses[frame].insert(recording.poses[frame].end(), value, value + size);
    }
  }
  for (size_t frame = 0; frame < frames; ++frame) {
    for (const size_t column : columns)
      recording.poses[frame].push_back(joints.numbers[frame * width + column]);
  }
  if (!robot.has_object) return recording;
  recording.object_poses.resize(frames);
  for (const auto& [key, size] : {std::pair{"object_pos_w", size_t{3}}, {"object_quat_w", 4}}) {
    const Array values = array(key);
    if (values.numbers.size() != frames * size || values.shape.empty() ||
        values.shape.back() != size) {
      throw bad_file(path,
                     key + (": give numbers of the shape [frames, " + std::to_string(size) + "]"));
    }
    for (size_t frame = 0; frame < frames; ++frame) {
      const double* value = &values.numbers[frame * size];
      recording.object_poses[frame].insert(recording.object_poses[frame].end(), value,
                                           value + size);
    }
  }
  return recording;
}

}  // namespace tandem::tasks
