#include "controller/compatibility.hpp"

#include <fmt/format.h>

#include "policy/policy.hpp"
#include "unitree/pacer.hpp"

namespace deploy {
namespace {

void check_observation(const Observation& observation, const RobotModel& robot) {
  const Field& entry = observation.entry;
  const auto& terms = Policy::kObservationTerms;
  if (std::count(terms.begin(), terms.end(), observation.term) == 0) {
    entry["term"].reject(
        fmt::format("is {}, which the robot does not measure; train an actor that sees only {}",
                    observation.term, fmt::join(terms, ", ")));
  }
  const Names& frames = robot.imu_frames;
  if (entry.has("frame") && std::count(frames.begin(), frames.end(), entry["frame"].text()) == 0) {
    entry["frame"].reject(
        fmt::format("is {}, where the controller reads no IMU; train with no frame, or one of {}",
                    entry["frame"].text(), fmt::join(frames, ", ")));
  }
  if (observation.term == "command" &&
      (observation.width != 3 || (entry.has("command") && entry["command"].text() != "velocity"))) {
    entry.reject(
        "is a command that the sticks do not give; train with a velocity command, labelled "
        "\"velocity\"");
  }
}

void check_gains(const Description& policy) {
  for (size_t i = 0; i < policy.joints.size(); ++i) {
    if (policy.kp[i] <= 0)
      policy.file["kp"].items()[i].reject("would not hold the joint; train with a kp above 0");
    if (policy.kd[i] < 0) policy.file["kd"].items()[i].reject("is negative; train with 0 or more");
  }
}

}  // namespace

const RobotModel& robot_for(const Description& policy) {
  const RobotModel& robot = find_robot(policy.joints, policy.file["joints"].place());
  for (const Action& action : policy.actions) {
    if (action.term == Policy::kActionTerm) continue;
    action.term_field.reject(fmt::format("is {}, which the controller does not send; train with {}",
                                         action.term, Policy::kActionTerm));
  }
  for (const Observation& observation : policy.observations) check_observation(observation, robot);
  check_gains(policy);
  if (policy.control_dt < 2 * kLinkPeriod) {
    policy.file["control_dt"].reject(
        fmt::format("is too short for the link; train with at least {}", 2 * kLinkPeriod));
  }
  return robot;
}

}  // namespace deploy
