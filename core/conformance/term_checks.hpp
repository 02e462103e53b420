// Checks terms and task files against the contract of terms.h, in running environments.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem::conformance {

// Adds the term, with its example settings, to the default task or to the one that `settings` name.
// Throws if it writes what is not its own, or if its results depend on shards or on a restore.
void check_term(const Provider& provider, const std::vector<Layer>& settings);

// Throws if the task does not load, or its results depend on shards or on a restore.
void check_task(const Provider& provider, const std::vector<Layer>& settings);

}  // namespace tandem::conformance
