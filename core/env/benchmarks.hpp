// The workloads of `tandem bench`.
#pragma once

#include "env/vector_env.hpp"
#include "host/json.hpp"

namespace tandem {

// Times one simulated second from the model's home state, under random controls around home's.
// With `trajectories`, adds the controls and final state of the first few environments.
Json bench_physics(const Model& model, const EnvOptions& options, bool trajectories,
                   const StopFlag& stop);

// Times `steps` control steps under random actions, and splits the time between physics and the
// rest.
Json bench_env(const Task& task, const EnvOptions& options, int steps, const StopFlag& stop);

}  // namespace tandem
