// Cooperative cancellation.
#pragma once

#include <atomic>

#include "tandem/sdk/error.hpp"

namespace tandem {

// Set from a signal handler or another thread; long loops poll it.
using StopFlag = std::atomic<bool>;

inline void throw_if_stopped(const StopFlag& stop) {
  if (stop.load(std::memory_order_relaxed)) throw sdk::Error(TANDEM_STOPPED, "stopped");
}

}  // namespace tandem
