// Driving a walking policy as a person would: it stands, starts, stops, sprints and stops again.
#pragma once

#include "experiment/session.hpp"

namespace tandem {

struct DriveResult {
  std::vector<bool> failed;  // by environment
  Tally tally;
  Metrics metrics;  // falls by phase, and the speed while told to stand
};

// The task has a velocity command.
DriveResult test_drive(const Session& session, int envs, const StopFlag& stop);

}  // namespace tandem
