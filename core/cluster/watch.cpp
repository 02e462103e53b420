#include "cluster/watch.hpp"

#include "host/error.hpp"
#include "host/machine.hpp"
#include "host/stopwatch.hpp"

namespace tandem {
namespace {

constexpr std::chrono::milliseconds kTick(20);
constexpr double kHeartbeatSeconds = 1;
// How long a failed rank waits for rank 0 to abort the job before it does so itself.
constexpr std::chrono::seconds kGrace(5);

}  // namespace

Watchdog::Watchdog(const Group& job, std::function<void(int)> abort, const StopFlag& stop)
    : job_(job),
      abort_(std::move(abort)),
      stop_(stop),
      name_(fmt::format("rank {} on {}", job.rank(), machine_name())) {
  for (int rank = 0; rank < job.ranks(); ++rank) {
    if ((rank == 0) != (job.rank() == 0)) watched_[rank].name = fmt::format("rank {}", rank);
  }
  thread_ = std::thread([this] {
    TandemError error{};
    if (sdk::guard(&error, [&] { run(); }) != TANDEM_OK) end(kFailed, name_ + ": " + error.message);
  });
  if (job.rank() > 0) {
    divert_warnings([this](const std::string& text) { send_to_root(kWarning, text); });
  }
}

Watchdog::~Watchdog() {
  divert_warnings(nullptr);
  done_ = true;
  thread_.join();
}

void Watchdog::set_failure_hint(const std::string& hint) {
  const std::lock_guard lock(mutex_);
  failure_hint_ = "\n" + hint;
}

void Watchdog::send_to_watched(MessageType type) const {
  const int first = job_.rank() == 0 ? 1 : 0;
  const int end = job_.rank() == 0 ? job_.ranks() : 1;
  for (int rank = first; rank < end; ++rank)
    job_.send(rank, Channel::kWatchdog, char{type} + name_);
}

void Watchdog::send_to_root(MessageType type, const std::string& text) const {
  TandemError ignored{};
  sdk::guard(&ignored, [&] { job_.send(0, Channel::kWatchdog, char{type} + text); });
}

void Watchdog::handle_message(const Message& message) {
  const auto type = static_cast<MessageType>(message.bytes.at(0));
  const std::string text = message.bytes.substr(1);
  if (type == kWarning) return warn(text);
  if (type == kFailed || type == kBadInput) end(type, text);
  if (type == kStopRequest) stop_requested_by_others_ = true;
  watched_[message.from] = {text};
  if (type == kDone) watched_.erase(message.from);
}

// Rank 0 sends kDone first, so that the others watch it until it has written all its files.
void Watchdog::run() {
  double since_heartbeat = kHeartbeatSeconds;
  bool stop_sent = false;
  bool done_sent = false;
  while (!done_sent || !watched_.empty()) {
    const Stopwatch tick;
    std::this_thread::sleep_for(kTick);
    // Clamped, so that suspending the whole job does not count as a timeout.
    const double elapsed = std::min(tick.seconds(), kHeartbeatSeconds);
    for (auto& [rank, other] : watched_) other.silence += elapsed;
    while (const auto message = job_.poll(Channel::kWatchdog)) handle_message(*message);
    for (const auto& [rank, other] : watched_) {
      if (other.silence <= silence_limit_) continue;
      end(kFailed, fmt::format("{} has not answered for {:g} s; if it is only slow, raise "
                               "cluster.silence_seconds",
                               other.name, silence_limit_.load()));
    }

    since_heartbeat += elapsed;
    if (done_sent) continue;
    if (done_ && (job_.rank() == 0 || watched_.empty())) {
      send_to_watched(kDone);
      done_sent = true;
    } else if (since_heartbeat >= kHeartbeatSeconds || stop_ != stop_sent) {
      stop_sent = stop_;
      send_to_watched(stop_sent ? kStopRequest : kHeartbeat);
      since_heartbeat = 0;
    }
  }
}

void Watchdog::fail(TandemStatus status, const std::string& reason) {
  const MessageType type = exit_status(status) == 1 ? kFailed : kBadInput;
  if (job_.rank() == 0) end(type, reason);
  const std::string text = name_ + ": " + reason;
  send_to_root(type, text);
  std::this_thread::sleep_for(kGrace);
  end(type, text);
}

void Watchdog::end(MessageType type, const std::string& reason) {
  const int status = exit_status(type == kBadInput ? TANDEM_BAD_INPUT : TANDEM_FAILED);
  mutex_.lock();
  std::fputs(printable("error: " + reason + failure_hint_ + "\n").c_str(), stderr);
  abort_(status);
  std::_Exit(status);
}

}  // namespace tandem
