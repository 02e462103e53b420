// Checks that every rank has the same configuration as rank 0. Machine-specific settings, such as
// threads, may differ.
#pragma once

#include "cluster/group.hpp"
#include "host/json.hpp"

namespace tandem {

// Compares the settings as given, before defaults are applied. Collective.
void require_same_request(const Group& all, const Json& given);

// Compares the resolved manifests, including versions. A collector rank may differ in learner
// threads, accelerator and runtime.
void require_same_run(Json first, Json own, bool learns);

}  // namespace tandem
