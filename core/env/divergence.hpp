// Error messages for simulation divergence.
#pragma once

#include "env/statistics.hpp"

namespace tandem {

// The most frequent cause of divergence in `stats`, with a suggested fix.
std::string explain_divergence(const Task& task, const RolloutStats& stats);

}  // namespace tandem
