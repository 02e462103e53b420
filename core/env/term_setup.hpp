// The host's callbacks for a term that is being created.
#pragma once

#include "env/task.hpp"

namespace tandem {

// Creates the plugin's side of `term`, adding what it needs from physics to the task's layout.
void set_up_term(Task& task, const Section& entry, Term& term);

}  // namespace tandem
