// The connection of a plugin of terms to its host.
#pragma once

#include <string>

#include "tandem/abi/plugin.h"

namespace tandem::tasks {

// For tandem_plugin. Refuses a host of ABI 1.0, whose TandemModelInfo lacks fields that terms read.
bool attach_to_host(const TandemHost& host, TandemError* error);

// For a warning that belongs to no single setting.
void warn(const std::string& message);

}  // namespace tandem::tasks
