// The states of several learners in one checkpoint. Learner 0's is stored as in a single-learner
// run. Each other learner adds, under rank_N/, its environments and any tensor that differs.
#pragma once

#include "cluster/roles.hpp"
#include "experiment/checkpoint.hpp"
#include "pipeline/learner.hpp"

namespace tandem {

// Both are collective among the learners.

// `own` holds `learner`'s present state. Rank 0's gains the other learners' parts.
void gather_states(const Roles& roles, const Learner& learner, Archive& own);
// `all` is given on rank 0 alone. A learner that it lacks gets a copy of learner 0's state.
Checkpoint scatter_states(const Roles& roles, Checkpoint all);

// Warns of what cannot be restored when the number of learners or collectors has changed.
void warn_of_changed_roles(const Roles& roles, const Archive& archive);

}  // namespace tandem
