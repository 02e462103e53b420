// The mirrors of a task's observations and actions, joined from those of its terms.
#pragma once

#include "env/task.hpp"

namespace tandem {

// A column whose mirror is not known has the source -1.
sdk::Mirror mirror_of(const TermList& list);

struct TaskMirrors {
  TaskMirrors() : problem("there is no task") {}
  explicit TaskMirrors(const Task& task);

  sdk::Mirror observation, critic_observation, action;  // all empty if there is a problem
  std::string problem;
};

}  // namespace tandem
