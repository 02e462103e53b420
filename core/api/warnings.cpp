// tandem_collect_warnings and tandem_take_warning
#include <deque>
#include <mutex>

#include "api/options.hpp"

namespace {

struct WaitingWarnings {
  std::mutex mutex;
  std::deque<std::string> messages;
};

WaitingWarnings& waiting_warnings() {
  static WaitingWarnings all;
  return all;
}

}  // namespace

void tandem_collect_warnings() {
  tandem::divert_warnings([](const std::string& message) {
    auto& [mutex, messages] = waiting_warnings();
    const std::lock_guard lock(mutex);
    messages.push_back(message);
  });
}

int32_t tandem_take_warning(TandemError* warning) {
  auto& [mutex, messages] = waiting_warnings();
  const std::lock_guard lock(mutex);
  if (messages.empty()) return 0;
  std::snprintf(warning->message, sizeof(warning->message), "%s", messages.front().c_str());
  messages.pop_front();
  return 1;
}
