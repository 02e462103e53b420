// The left-right symmetry maps of a task's observations and actions, assembled from its terms'.
#pragma once

#include "env/task.hpp"

namespace tandem {

// Empty if it is not known.
sdk::Mirror action_mirror(const Task& task);
sdk::Mirror mirror_of(const ObservationGroup& group);
// A column whose mirror is not known has the source -1.
sdk::Mirror partial_mirror(const TermList& list);

// Why the actor, the critic or the action has no mirror, with the fix. Empty if all have one.
std::string mirror_problem(const Task& task);

}  // namespace tandem
