// From policy.json back to a task's settings.
#pragma once

#include "env/task.hpp"
#include "host/config.hpp"

namespace tandem {

// Layers that give a task the timing, servos, action and actor's observations of `description`.
// `resolved` is the manifest's section for `task`, which supplies all else.
std::vector<Layer> export_settings(const Layer& description, const Task& task,
                                   const Json& resolved);

// Refuses a task in which the policy's inputs or outputs would mean something else.
void check_export_fits(const Layer& description, const Task& task);

}  // namespace tandem
