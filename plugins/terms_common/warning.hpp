// Warnings that belong to no single setting.
#pragma once

#include <string>

#include "tandem/abi/plugin.h"

namespace tandem::tasks {

// For tandem_plugin.
void send_warnings_to(const TandemHost& host);
void warn(const std::string& message);

}  // namespace tandem::tasks
