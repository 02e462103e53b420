// Graceful shutdown on a signal.
#pragma once

#include "host/stop.hpp"

namespace tandem::cli {

// From now on SIGINT, SIGTERM, SIGHUP and SIGUSR1 set the flag, and neither a closed pipe nor a
// limit on file size kills the process.
const StopFlag& stop_on_signals();

// Set by a second signal.
const StopFlag& signalled_again();

// 128 plus the signal that set the flag; 0 if none has.
int status_after_signal();

}  // namespace tandem::cli
