#include "policy/description.hpp"

#include <fmt/core.h>

#include <numeric>

namespace deploy {
namespace {

constexpr size_t kNewestFormat = 3;

Field read_policy_file(const std::filesystem::path& folder) {
  Field file = Field::read(folder / "policy.json");
  if (file["format"].count() > kNewestFormat)
    file["format"].reject("is newer than this program; build it from the Tandem that exported");
  return file;
}

// A null end is no limit.
Range read_range(const Field& low, const Field& high) {
  Range range;
  if (!low.is_null()) range.low = low.number();
  if (!high.is_null()) range.high = high.number();
  if (range.low > range.high) low.reject("is above its upper limit; exchange them");
  return range;
}

// The places in `all` of the entry's joints, which default to all.
std::vector<size_t> read_joints(const Field& entry, const Names& all) {
  std::vector<size_t> places;
  if (!entry.has("joints")) {
    places.resize(all.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  for (const Field& name : entry["joints"].items()) {
    const size_t place = std::find(all.begin(), all.end(), name.text()) - all.begin();
    if (place == all.size())
      name.reject("is not in the top-level joints; train with it in task.robot.joints");
    places.push_back(place);
  }
  return places;
}

Observation read_observation(const Field& entry, const Names& joints) {
  if (entry.has("entity"))
    entry["entity"].reject("is not the robot, and cannot be measured; train an actor without it");
  Observation read{entry, entry["term"].text(), entry["width"].count()};
  const Field scale = entry["scale"];
  read.scale = scale.is_list() ? scale.numbers(read.width) : Numbers(read.width, scale.number());
  if (entry.has("history")) read.history = entry["history"].count();
  if (entry.has("history_order") && entry["history_order"].text() != "oldest_first")
    entry["history_order"].reject("must be oldest_first; export the policy again");
  if (entry.has("clip_range")) {
    const std::vector<Field> ends = entry["clip_range"].items(2);
    read.clip = read_range(ends[0], ends[1]);
  }

  size_t width = read.width;
  if (read.term == "base_ang_vel" || read.term == "projected_gravity") {
    width = 3;
  } else if (read.term == "joint_pos" || read.term == "joint_vel" || read.term == "joint_target") {
    read.joints = read_joints(entry, joints);
    width = read.joints.size();
  } else if (read.term == "command") {
    const Numbers low = entry["low"].numbers(width);
    const Numbers high = entry["high"].numbers(width);
    for (size_t i = 0; i < width; ++i)
      read.ranges.push_back({std::min(low[i], 0.0), std::max(high[i], 0.0)});
  } else if (read.term == "gait_phase") {
    read.frequency = entry["frequency"].number();
    read.offsets = entry["offsets"].numbers();
    read.is_zero_at_rest = entry.has("at_zero_command");
    width = 2 * read.offsets.size();
  }
  if (width != read.width)
    entry["width"].reject(fmt::format("must be {}; export the policy again", width));
  return read;
}

void read_actions(const Field& entry, const Field& term, const Names& all,
                  std::vector<Action>& actions) {
  const std::vector<size_t> joints = read_joints(entry, all);
  const Numbers scales = entry["action_scale"].numbers(joints.size());
  for (size_t i = 0; i < joints.size(); ++i)
    actions.push_back({term, term.text(), joints[i], scales[i]});
}

}  // namespace

Description::Description(const std::filesystem::path& folder)
    : file(read_policy_file(folder)), control_dt(file["control_dt"].number()) {
  if (control_dt <= 0) file["control_dt"].reject("must be above 0; export the policy again");
  for (const Field& name : file["joints"].items()) {
    if (std::count(joints.begin(), joints.end(), name.text()) > 0)
      name.reject("repeats " + name.text() + "; list each joint once");
    joints.push_back(name.text());
  }
  default_pos = file["default_pos"].numbers(joints.size());
  kp = file["kp"].numbers(joints.size());
  kd = file["kd"].numbers(joints.size());
  target_limits = limits("target");

  if (file["action"].text() == "several") {
    for (const Field& entry : file["actions"].items())
      read_actions(entry, entry["term"], joints, actions);
  } else {
    read_actions(file, file["action"], joints, actions);
  }
  for (const Field& entry : file["observations"].items()) {
    const Observation& read = observations.emplace_back(read_observation(entry, joints));
    if (read.term == "last_action" && read.width != actions.size())
      entry["width"].reject(fmt::format("must be {}; export the policy again", actions.size()));
  }
  if (!file.has("memory")) return;
  for (const Field& entry : file["memory"].items())
    memory.push_back({entry["input"].text(), entry["output"].text(), entry["width"].count()});
}

size_t Description::observation_width() const {
  size_t width = 0;
  for (const Observation& observation : observations)
    width += observation.width * observation.history;
  return width;
}

std::vector<Range> Description::limits(const std::string& name) const {
  std::vector<Range> ranges(joints.size());
  if (!file.has(name + "_low") && !file.has(name + "_high")) return ranges;
  const std::vector<Field> low = file[name + "_low"].items(joints.size());
  const std::vector<Field> high = file[name + "_high"].items(joints.size());
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = read_range(low[i], high[i]);
  return ranges;
}

}  // namespace deploy
