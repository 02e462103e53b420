// Loading and evaluating a stored run's policy.
#pragma once

#include "experiment/run_folder.hpp"
#include "experiment/session.hpp"

namespace tandem {

// A run's settings under `flags`, with the weights of its checkpoint.
struct StoredPolicy {
  // `command` is what to suggest if the checkpoint is damaged.
  StoredPolicy(const fs::path& run, std::vector<Layer> flags, const std::string& command);

  RunFolder folder;
  Checkpoint checkpoint;
  Session session;
};

// Runs `envs` environments without exploration for the length of one episode. A task with a
// velocity command also gets a test drive.
Json evaluate(const Session& session, int envs, const StopFlag& stop);

}  // namespace tandem
