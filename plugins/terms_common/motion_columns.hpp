// The outputs of the command "motion", which the other motion terms read.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

enum MotionColumn {
  // Squared errors. Those of bodies are means.
  kAnchorPosition,
  kAnchorOrientation,
  kBodyPosition,
  kBodyOrientation,
  kBodyLinearVelocity,
  kBodyAngularVelocity,
  kJointPosition,
  kBodyDistance,  // the mean, not squared
  kHeightError,   // the largest of the anchor's and the end effectors'
  kTiltError,
  kClipEnded,
  // A pose has a position and six numbers of a rotation, in the axes of the robot's anchor.
  kAnchorPose,
  kPoseWidth = 9,
  // The clip's positions less the default pose, its velocities, then the pose of each body.
  kJoints = kAnchorPose + kPoseWidth,
};

// The motion command that the setting "command" names.
inline Setup::Command motion_command(const Setup& setup) {
  const Setup::Command command = setup.command("motion");
  const int bodies = command.width - kJoints - 2 * setup.robot().joint_count;
  if (bodies <= 0 || bodies % kPoseWidth != 0) setup.reject("command", "name a motion command");
  return command;
}

}  // namespace tandem::tasks
