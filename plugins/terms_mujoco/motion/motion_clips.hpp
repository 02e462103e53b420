// Recordings, resampled to the control rate, with velocities and the tracked bodies' poses.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

class Clips {
 public:
  // Reads the settings "files", "frames_per_second" and "strict".
  explicit Clips(const Setup& setup, const std::vector<int>& tracked_bodies = {},
                 const TandemRobot* object = nullptr);

  struct Frame {
    Numbers qpos, qvel;  // of the base, then of the task's joints
    Numbers bodies;      // TANDEM_FRAME_WIDTH numbers for each body
    int last;            // the index of its clip's last frame
    Numbers object_qpos{}, object_qvel{};
  };
  std::vector<Frame> frames;      // of all clips, concatenated
  std::vector<int> first_frames;  // of each clip
  sdk::Texts bodies;
  const TandemRobot* object;  // the entity that the clips also move
};

}  // namespace tandem::tasks
