// Running a plugin's code where a crash, a hang or a second runtime cannot harm this process.
#pragma once

#include <functional>
#include <string>

#include "tandem/abi/plugin.h"

namespace tandem {

struct Outcome {
  TandemStatus status = TANDEM_OK;
  std::string message;  // what the work returned, or why it failed
  bool crashed = false;
};

// The child is a fork, so call this before any thread starts.
Outcome run_in_child(const std::function<std::string()>& work, unsigned seconds);

}  // namespace tandem
