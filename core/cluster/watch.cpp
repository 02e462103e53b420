#include "cluster/watch.hpp"

#include "host/error.hpp"
#include "host/machine.hpp"
#include "host/stopwatch.hpp"

namespace tandem {
namespace {

constexpr std::chrono::milliseconds kTick(20);
constexpr double kHeartbeatSeconds = 1;
// For rank 0 to act on another rank's failure, before that one acts itself.
constexpr std::chrono::seconds kGrace(5);

}  // namespace

Watch::Watch(const Group& job, std::function<void(int)> abort, const StopFlag& stop)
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
    divert_warnings([this](const std::string& words) { tell_first(kWarning, words); });
  }
}

Watch::~Watch() {
  divert_warnings(nullptr);
  done_ = true;
  thread_.join();
}

void Watch::set_advice(const std::string& advice) {
  const std::lock_guard lock(mutex_);
  advice_ = "\n" + advice;
}

void Watch::tell_all(News news) const {
  const int first = job_.rank() == 0 ? 1 : 0;
  const int end = job_.rank() == 0 ? job_.ranks() : 1;
  for (int rank = first; rank < end; ++rank) job_.send(rank, Channel::kWatch, char{news} + name_);
}

void Watch::tell_first(News news, const std::string& words) const {
  TandemError ignored{};
  sdk::guard(&ignored, [&] { job_.send(0, Channel::kWatch, char{news} + words); });
}

void Watch::hear(const Message& message) {
  const auto news = static_cast<News>(message.bytes.at(0));
  const std::string text = message.bytes.substr(1);
  if (news == kWarning) return warn(text);
  if (news == kFailed || news == kRefused) end(news, text);
  if (news == kWantsStop) others_want_stop_ = true;
  watched_[message.from] = {text};
  if (news == kDone) watched_.erase(message.from);
}

// Rank 0 is done first, so that the others watch it until it has written all its files.
void Watch::run() {
  double since_told = kHeartbeatSeconds;
  bool told_of_stop = false;
  bool told_of_end = false;
  while (!told_of_end || !watched_.empty()) {
    const Stopwatch tick;
    std::this_thread::sleep_for(kTick);
    // Time for which the whole job was suspended is nobody's silence.
    const double elapsed = std::min(tick.seconds(), kHeartbeatSeconds);
    for (auto& [rank, other] : watched_) other.silence += elapsed;
    while (const auto message = job_.poll(Channel::kWatch)) hear(*message);
    for (const auto& [rank, other] : watched_) {
      if (other.silence <= silence_limit_) continue;
      end(kFailed, fmt::format("{} has not answered for {:g} s; if it is only slow, raise "
                               "cluster.silence_seconds",
                               other.name, silence_limit_.load()));
    }

    since_told += elapsed;
    if (told_of_end) continue;
    if (done_ && (job_.rank() == 0 || watched_.empty())) {
      tell_all(kDone);
      told_of_end = true;
    } else if (since_told >= kHeartbeatSeconds || stop_ != told_of_stop) {
      told_of_stop = stop_;
      tell_all(told_of_stop ? kWantsStop : kAlive);
      since_told = 0;
    }
  }
}

void Watch::fail(TandemStatus status, const std::string& reason) {
  const News news = exit_status(status) == 1 ? kFailed : kRefused;
  if (job_.rank() == 0) end(news, reason);
  const std::string text = name_ + ": " + reason;
  tell_first(news, text);
  std::this_thread::sleep_for(kGrace);
  end(news, text);
}

void Watch::end(News news, const std::string& reason) {
  const int status = exit_status(news == kRefused ? TANDEM_BAD_INPUT : TANDEM_FAILED);
  mutex_.lock();
  std::fputs(printable("error: " + reason + advice_ + "\n").c_str(), stderr);
  abort_(status);
  std::_Exit(status);
}

}  // namespace tandem
