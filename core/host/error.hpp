// The host's errors and warnings.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>

#include "tandem/sdk/error.hpp"

namespace tandem {

using sdk::Error;

// An error that the user can fix. The message names the file, the field and the fix.
template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {TANDEM_BAD_INPUT, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error failure(fmt::format_string<Args...> format, Args&&... args) {
  return {TANDEM_FAILED, fmt::format(format, std::forward<Args>(args)...)};
}

// The exit status of a program that ends with such an error.
inline int exit_status(TandemStatus status) {
  return status == TANDEM_BAD_INPUT || status == TANDEM_UNSUPPORTED ? 2 : 1;
}

// Replaces control characters other than newline with '?'.
std::string printable(std::string text);

// Prints to standard error, once for each distinct message. Any thread.
void warn(const std::string& message);
// Lets messages that were shown be shown again.
void forget_warnings();
// Gives later warnings to `receiver` instead, which must not warn. Null prints them again.
void divert_warnings(std::function<void(const std::string&)> receiver);

}  // namespace tandem
