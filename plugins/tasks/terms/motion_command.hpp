// The command "motion": it plays a clip, and compares the robot with it.
#pragma once

#include "terms.hpp"

namespace tandem::tasks {

// Its outputs, which the other motion terms pick from.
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

Term motion(const Setup& setup);
// For a term that reads it.
Setup::Command motion_command(const Setup& setup);

}  // namespace tandem::tasks
