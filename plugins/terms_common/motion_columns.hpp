// The outputs of the command "motion", which the other motion terms read.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

enum MotionColumn {
  // Squared tracking errors. Those of bodies and joints are means over them.
  kAnchorPosition,
  kAnchorOrientation,
  kBodyPosition,
  kBodyOrientation,
  kBodyLinearVelocity,
  kBodyAngularVelocity,
  kJointPosition,
  kBodyDistance,  // the bodies' mean position error, not squared
  kHeightError,   // max |z - z_ref| over the anchor and the end effectors
  kTiltError,     // |cos(tilt) - cos(tilt_ref)| of the anchor
  kClipEnded,
  // The reference anchor's pose. A pose is a position and a 6D rotation, in the robot's anchor
  // frame.
  kAnchorPose,
  kPoseWidth = 9,
  // The reference joint positions minus the default pose, their velocities, then each body's pose.
  kJoints = kAnchorPose + kPoseWidth,
  // If the clip has an object, its position and quaternion in the world come last.
  kObjectWidth = 7,
};

// The motion command that the setting "command" names.
inline Setup::Command motion_command(const Setup& setup) {
  const Setup::Command command = setup.command("motion");
  const int bodies = command.width - kJoints - 2 * setup.robot().joint_count;
  const int rest = bodies % kPoseWidth;
  if (bodies < kPoseWidth || (rest != 0 && rest != kObjectWidth)) {
    setup.reject("command", "name a motion command");
  }
  return command;
}

}  // namespace tandem::tasks
