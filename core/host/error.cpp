#include "host/error.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

namespace tandem {
namespace {

struct Warnings {
  std::mutex mutex;
  std::set<std::string> shown;
  std::function<void(const std::string&)> receiver;
};

Warnings& warnings() {
  static Warnings all;
  return all;
}

}  // namespace

std::string printable(std::string text) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\n'; };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

void warn(const std::string& message) {
  constexpr size_t kMaxWarnings = 100;
  auto& [mutex, shown, receiver] = warnings();
  const std::lock_guard lock(mutex);
  if (shown.size() >= kMaxWarnings || !shown.insert(message).second) return;
  if (receiver) return receiver(message);
  std::fprintf(stderr, "warning: %s\n", message.c_str());
}

void forget_warnings() {
  const std::lock_guard lock(warnings().mutex);
  warnings().shown.clear();
}

void divert_warnings(std::function<void(const std::string&)> receiver) {
  const std::lock_guard lock(warnings().mutex);
  warnings().receiver = std::move(receiver);
}

}  // namespace tandem
