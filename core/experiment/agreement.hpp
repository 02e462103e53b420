// Refusing a rank that would train something other than rank 0 does. Settings that suit a machine,
// such as its threads, may differ.
#pragma once

#include "cluster/group.hpp"
#include "host/json.hpp"

namespace tandem {

// Of the settings as they were given, before any default. Collective.
void require_same_request(const Group& all, const Json& given);

// Of the resolved manifests, with their versions. A rank that does not learn may have other
// learner threads and another accelerator, and so another runtime.
void require_same_run(Json first, Json own, bool learns);

}  // namespace tandem
