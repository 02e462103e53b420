#include "errors.hpp"

#include <mujoco/mujoco.h>

namespace tandem::mujoco {
namespace {

thread_local int scopes = 0;
mjfLogHandler previous_handler = nullptr;
void (*host_warn)(const char*) = nullptr;

// Warnings are dropped here: each also raises a counter in mjData, which the batch reads.
void handle(const mjLogMessage* message) {
  if (scopes == 0 && previous_handler != nullptr) {
    previous_handler(message);
  } else if (message->level == mjLOG_ERROR) {
    throw EngineError(message->subject);
  }
}

}  // namespace

bool start(const TandemHost& host, TandemError* error) {
  if (mj_version() != mjVERSION_HEADER) {
    std::snprintf(error->message, sizeof(error->message),
                  "built for MuJoCo %d, but found %d; rebuild the plugin", mjVERSION_HEADER,
                  mj_version());
    return false;
  }
  if (host_warn != nullptr) return true;
  host_warn = host.warn;
  previous_handler = mju_setLogHandler(handle);
  // MuJoCo's own threads, such as its mesh compilers, still reach the default handler.
  mjLogConfig config = mju_getLogConfig();
  config.logto_file = false;
  mju_setLogConfig(config);
  return true;
}

void warn(const std::string& message) { host_warn(message.c_str()); }

EngineScope::EngineScope() { ++scopes; }
EngineScope::~EngineScope() { --scopes; }

}  // namespace tandem::mujoco
