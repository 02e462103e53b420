// What a policy asks of the robot's motors.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// For each driven joint, its peak torque, speed and power over an episode of `envs` environments,
// beside the motor's limits. They are sampled at each control step. No limit is infinity.
Json motor_loads(const TrainedPolicy& policy, int envs, const StopFlag& stop);

}  // namespace tandem
