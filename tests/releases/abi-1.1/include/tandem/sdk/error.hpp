// Exceptions on either side of the C ABI, and status codes across it.
#pragma once

#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#include "tandem/abi/plugin.h"

namespace tandem::sdk {

class Error : public std::runtime_error {
 public:
  Error(TandemStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  TandemStatus status() const { return status_; }

 private:
  TandemStatus status_;
};

// Runs the body of an ABI function, turning what it throws into a status and a message.
template <class Body>
TandemStatus guard(TandemError* error, Body&& body) noexcept {
  const auto fail = [error](TandemStatus status, const char* message) {
    std::snprintf(error->message, sizeof(error->message), "%s", message);
    return status;
  };
  try {
    body();
    return TANDEM_OK;
  } catch (const Error& thrown) {
    return fail(thrown.status(), thrown.what());
  } catch (const std::bad_alloc&) {
    return fail(TANDEM_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& thrown) {
    return fail(TANDEM_FAILED, thrown.what());
  } catch (...) {
    return fail(TANDEM_FAILED, "unknown exception");
  }
}

// Calls an ABI function whose last parameter is its TandemError, and throws if it fails.
template <class Function, class... Args>
void call(Function function, Args... args) {
  TandemError error;
  error.message[0] = '\0';
  if (const TandemStatus status = function(args..., &error); status != TANDEM_OK) {
    error.message[sizeof(error.message) - 1] = '\0';
    throw Error(status, error.message);
  }
}

}  // namespace tandem::sdk
