#include "host/error.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

namespace tandem {

std::string printable(std::string text) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\n'; };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

void warn(const std::string& message) {
  constexpr size_t kMostWarnings = 100;
  static std::mutex mutex;
  static std::set<std::string> shown;
  const std::lock_guard lock(mutex);
  if (shown.size() < kMostWarnings && shown.insert(message).second) {
    std::fprintf(stderr, "warning: %s\n", message.c_str());
  }
}

}  // namespace tandem
