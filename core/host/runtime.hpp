// Finding and loading the runtime, such as a LibTorch build, that a plugin needs but does not ship.
#pragma once

#include "host/catalog.hpp"

namespace tandem {

// Says that no other code in this process will use a runtime, so only the parts in use are loaded.
void claim_process();

// Whether the plugin's runtime is in one of the searched folders, or it names none. Loads nothing.
bool has_runtime(const PluginManifest& plugin);

// Loads the runtime's libraries, which the plugin's own library then finds by name. Refuses a
// second runtime, and another build than the plugin's. One thread at a time.
void load_runtime(const PluginManifest& plugin);

// TANDEM_PYTHON, or else that of the environment `python` in the installation, or else python3.
const std::string& python_program();

}  // namespace tandem
