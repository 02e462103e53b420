// Turning MuJoCo's fatal errors into exceptions, and keeping its log off the disk.
#pragma once

#include <string>

#include "tandem/abi/plugin.h"
#include "tandem/sdk/error.hpp"

namespace tandem::mujoco {

// Thrown through MuJoCo's C frames, in place of its exit(). The mjData in use must then be reset.
class EngineError : public sdk::Error {
 public:
  explicit EngineError(const std::string& message) : Error(TANDEM_FAILED, "MuJoCo: " + message) {}
};

// For tandem_plugin: checks MuJoCo's version, and installs the process-wide log handler. Messages
// raised outside an EngineScope, by another user of MuJoCo in this process, go to the handler that
// was there before.
bool start(const TandemHost& host, TandemError* error);

void warn(const std::string& message);

// Marks the calling thread as working for this plugin.
class EngineScope {
 public:
  EngineScope();
  EngineScope(const EngineScope&) = delete;
  EngineScope& operator=(const EngineScope&) = delete;
  ~EngineScope();
};

// The body of an ABI function that calls MuJoCo.
template <class Body>
TandemStatus guard(TandemError* error, Body&& body) {
  const EngineScope scope;
  return sdk::guard(error, body);
}

}  // namespace tandem::mujoco
