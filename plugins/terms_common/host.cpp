#include "host.hpp"

#include <cstdio>

namespace tandem::tasks {
namespace {

void (*host_warn)(const char*) = nullptr;

}  // namespace

bool attach_to_host(const TandemHost& host, TandemError* error) {
  if (host.abi_minor < 1) {
    std::snprintf(error->message, sizeof(error->message), "needs ABI 1.1; upgrade Tandem");
    return false;
  }
  host_warn = host.warn;
  return true;
}

void warn(const std::string& message) { host_warn(message.c_str()); }

}  // namespace tandem::tasks
