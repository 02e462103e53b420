// Scoring a trained policy.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// Runs `envs` environments without exploration for the length of one episode. A task with a
// velocity command also gets a test drive.
Json evaluate(const TrainedPolicy& policy, int envs, const StopFlag& stop);

// The same after the task, the engine, the iteration and the number of environments, which is
// `envs`, or 32 for each variant if that is 0.
Json describe_and_evaluate(const TrainedPolicy& policy, int envs, const StopFlag& stop);

}  // namespace tandem
