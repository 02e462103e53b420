// The layers of settings that a task file gives: its own, its preset's, and those of any task that
// it is derived `from`.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

struct TaskLayers {
  std::string preset;
  std::vector<Layer> layers;  // lowest precedence first
  bool is_installed = false;  // chosen by name, rather than by a path
};

// Refuses the section's "from" if too many files, `depth`, are derived from this one.
void check_from_depth(const Section& section, size_t depth);

// As Config::add. An entry that changes to or from a formula or a Python function first loses the
// settings of its old term.
void add_replacing_terms(const Catalog& catalog, const Layer& layer, Config& config);

// Whether it defines a robot, rather than only overriding another task.
bool is_whole_task(const Json& task);

// For the task, preset and algorithm that the user's layers have `chosen`.
TaskLayers read_task_layers(const Catalog& catalog, Config& chosen);

// The settings of a `stored` task that give its policy's inputs and outputs their meaning: the
// action's scale, and all but the noise and delay of the actor's terms that `task` has too. Null
// unless `task` is another task with the same joints.
Json policy_interface(const Json& stored, const Json& task);

}  // namespace tandem
