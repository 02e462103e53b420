// Driving a walking policy as a person would: it stands, starts, stops, sprints and stops again.
#pragma once

#include "experiment/session.hpp"

namespace tandem {

struct DriveResult {
  std::vector<bool> failed;  // by environment
  RolloutStats stats;
  Metrics metrics;  // falls by phase, and the speed while told to stand
};

// It needs a velocity command, and episodes long enough to have held a start and a stop.
bool can_drive(const Task& task);
DriveResult test_drive(const Session& session, int envs, const StopFlag& stop);

}  // namespace tandem
