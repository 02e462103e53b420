// What to tell the user about steps that diverged.
#pragma once

#include "env/statistics.hpp"

namespace tandem {

// The most frequent cause among the stats's divergences, and what helps against it.
std::string explain_divergence(const Task& task, const RolloutStats& stats);

}  // namespace tandem
