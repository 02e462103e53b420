// Error messages for simulation divergence.
#pragma once

#include "env/statistics.hpp"

namespace tandem {

// The most frequent cause of divergence in `stats`, with a suggested fix.
std::string explain_divergence(const Task& task, const RolloutStats& stats);

// Warns if the term with the index `cause` is a formula or a Python function.
void warn_of_own_term(const Task& task, int cause);

}  // namespace tandem
