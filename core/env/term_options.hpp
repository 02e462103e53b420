// The settings of a task's entry that the host applies, whichever term it names.
#pragma once

#include "env/term.hpp"

namespace tandem {

// Call it once the term is created. `list` is the key of the entry's list in the task, such as
// "scores", or "observations" for any group.
void read_term_options(const Section& entry, const std::string& list, double control_dt,
                       Term& term);

// Those settings with their defaults, or with null if one is required.
Json common_settings(const std::string& list);

}  // namespace tandem
