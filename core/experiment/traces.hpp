// Charts of one episode: feet, torques, and the command against the velocity.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// As HTML. A velocity command is scripted: stand, go, turn and stop.
std::string episode_traces(const TrainedPolicy& policy);

}  // namespace tandem
