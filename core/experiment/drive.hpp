// A scripted test of a walking policy: stand, walk, stop, sprint, stop.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

struct DriveResult {
  std::vector<bool> failed;  // by environment
  RolloutStats stats;
  Metrics metrics;  // falls by phase, and the speed at zero command
};

// Whether the task has a velocity command and episodes of at least 3 s.
bool can_drive(const Task& task);
DriveResult test_drive(const TrainedPolicy& policy, int envs, const StopFlag& stop);

}  // namespace tandem
