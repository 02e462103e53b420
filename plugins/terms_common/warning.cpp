#include "warning.hpp"

namespace tandem::tasks {
namespace {

void (*host_warn)(const char*) = nullptr;

}  // namespace

void send_warnings_to(const TandemHost& host) { host_warn = host.warn; }

void warn(const std::string& message) { host_warn(message.c_str()); }

}  // namespace tandem::tasks
