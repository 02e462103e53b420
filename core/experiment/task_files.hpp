// The layers of settings that a task file gives: its own, its preset's, and those of any task that
// it is derived `from`.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

struct TaskLayers {
  std::string preset;
  std::vector<Layer> layers;  // lowest precedence first
};

// Whether it defines a robot, rather than only overriding another task.
bool is_whole_task(const Json& task);

// For the task, preset and algorithm that the user's layers have `chosen`.
TaskLayers read_task_layers(const Catalog& catalog, Config& chosen);

}  // namespace tandem
