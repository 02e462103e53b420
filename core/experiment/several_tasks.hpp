// Several tasks for one robot, as one task that has a variant for each.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

// The layers of one task, with its preset applied.
using PresetLayers = std::vector<Layer>;

// The robot, the actions and the settings of the run are the first task's. An observation that all
// of them have is shared, and the policy also observes which variant it is in.
std::vector<Layer> combine_tasks(const Catalog& catalog, const std::vector<PresetLayers>& tasks);

}  // namespace tandem
