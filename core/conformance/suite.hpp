// The plugin conformance suite. Each check runs in a child process, so a crash or a hang is
// reported as a failure.
#pragma once

#include "conformance/check.hpp"
#include "host/catalog.hpp"
#include "host/child.hpp"
#include "host/config.hpp"

namespace tandem::conformance {

using Report = std::function<void(const std::string& check, const Outcome& outcome)>;

// `settings` are layers of a run manifest, with the section for the plugin's kind. Reports each
// check as it ends, as TANDEM_OK, kSkipped or a failure. If the plugin does not load, or a device
// does not open, their other checks are left out. Call it before any thread starts.
void check_plugin(const Catalog& catalog, const PluginManifest& plugin,
                  const std::vector<Layer>& settings, const Report& report);

}  // namespace tandem::conformance
