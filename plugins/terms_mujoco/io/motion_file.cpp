#include "motion_file.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <numeric>
#include <set>

namespace tandem::tasks {
namespace {

// Without the words that tools put around a joint's name.
std::string joint_stem(const std::string& name) {
  std::string stem = normalised_name(name);
  for (const std::string_view prefix : {"dofpos", "jointpos", "qpos"}) {
    if (stem.starts_with(prefix)) stem.erase(0, prefix.size());
  }
  for (const std::string_view suffix : {"position", "pos", "angle", "dof", "joint"}) {
    if (stem.ends_with(suffix)) stem.resize(stem.size() - suffix.size());
  }
  return stem;
}

// Whether the names differ only in a trailing index, as in "j0, j1, j2".
bool are_numbered(const std::vector<std::string>& names, size_t first) {
  std::set<std::string> stems;
  for (size_t i = first; i < names.size(); ++i) {
    stems.insert(boost::trim_right_copy_if(normalised_name(names[i]), boost::is_digit()));
  }
  return stems.size() <= 1;
}

// Each pose begins with a position and a quaternion, which are those of `what`.
void normalise_poses(const std::string& path, const std::string& what,
                     std::vector<std::vector<double>>& poses) {
  for (size_t frame = 0; frame < poses.size(); ++frame) {
    std::vector<double>& pose = poses[frame];
    const std::string location = path + ": frame " + std::to_string(frame + 1);
    if (!std::all_of(pose.begin(), pose.end(),
                     [](double value) { return std::abs(value) < 1e6; })) {
      throw bad_file(location, "has a number that is not finite, or is over a million");
    }
    const double length = std::hypot(std::hypot(pose[3], pose[4]), pose[5], pose[6]);
    if (std::abs(length - 1) > 0.05) {
      throw bad_file(location, "the " + what + "'s quaternion has the length " +
                                   std::to_string(length) + "; check the order of the columns");
    }
    for (int i = 3; i < 7; ++i) pose[i] /= length;
  }
}

}  // namespace

std::string normalised_name(const std::string& name) {
  std::string normalised = boost::to_lower_copy(name);
  std::erase_if(normalised,
                [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return normalised;
}

std::vector<std::vector<size_t>> find_joints(const RecordedRobot& robot,
                                             const std::vector<std::string>& names) {
  std::vector<std::vector<size_t>> matches;
  for (const std::string& joint : robot.joints) {
    std::vector<size_t> exact;
    std::vector<size_t> similar;
    const std::string stem = joint_stem(joint);
    for (size_t i = 0; i < names.size(); ++i) {
      if (boost::iequals(names[i], joint)) exact.push_back(i);
      if (!stem.empty() && joint_stem(names[i]) == stem) similar.push_back(i);
    }
    matches.push_back(exact.empty() ? similar : exact);
  }
  return matches;
}

std::vector<size_t> joint_columns(const std::string& path, const RecordedRobot& robot,
                                  const std::vector<std::string>& names, size_t first,
                                  Recording& recording) {
  const auto matches = find_joints(robot, names);
  std::vector<size_t> columns(matches.size());
  recording.has_joint_names =
      std::any_of(matches.begin(), matches.end(), [](const auto& found) { return !found.empty(); });
  if (!recording.has_joint_names) {
    if (names.size() != first + columns.size()) {
      throw bad_file(path, "has " + std::to_string(names.size()) + " columns; the task's " +
                               std::to_string(columns.size()) + " joints need " +
                               std::to_string(first + columns.size()) + ", or a name for each");
    }
    if (!are_numbered(names, first)) {
      recording.problems.push_back("its names, such as \"" + names[first] +
                                   "\", match no joint of the task; use the task's, such as \"" +
                                   robot.joints[0] + "\"");
    }
    std::iota(columns.begin(), columns.end(), first);
    return columns;
  }
  for (size_t i = 0; i < matches.size(); ++i) {
    if (matches[i].empty())
      throw bad_file(path, "names no joint \"" + robot.joints[i] + "\"; add it");
    if (matches[i].size() > 1) {
      recording.problems.push_back("has several columns for \"" + robot.joints[i] + "\"; keep one");
    }
    columns[i] = matches[i].front();
  }
  return columns;
}

Recording read_recording(const std::string& path, const RecordedRobot& robot) {
  std::string bytes = read_data_file(path);
  const bool is_pickle = bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
  if (is_pickle || path.ends_with(".pkl")) {
    throw bad_file(path,
                   "is a Python pickle, which is not read because it can run code. Save a CSV with "
                   "the columns root_pos (3), root_rot (4, xyzw) and dof_pos, and give its fps as "
                   "frames_per_second");
  }
  Recording recording = bytes.starts_with("PK\3\4")
                            ? read_npz_motion(path, bytes, robot)
                            : read_csv_motion(path, std::move(bytes), robot);
  if (robot.has_object && recording.object_poses.empty()) {
    throw bad_file(path, "a CSV has no object; give an npz with object_pos_w and object_quat_w");
  }
  normalise_poses(path, "base", recording.poses);
  normalise_poses(path, "object", recording.object_poses);
  return recording;
}

}  // namespace tandem::tasks
