// A watchdog thread that aborts the job when a rank fails or stops responding, since a launcher may
// notice neither. Rank 0 exchanges a heartbeat with every other rank each second. It also prints
// their warnings, so that a warning common to all ranks appears once.
//
// An abort neither unwinds nor saves: other threads may be blocked uninterruptibly on the dead
// rank, and a run's files are valid at all times.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "cluster/group.hpp"
#include "host/stop.hpp"

namespace tandem {

inline constexpr double kDefaultSilenceSeconds = 20;

class Watchdog {
 public:
  // `abort` ends every rank with an exit status. `stop` is this rank's own stop request.
  Watchdog(const Group& job, std::function<void(int)> abort, const StopFlag& stop);
  // Waits until the watched ranks have finished too.
  ~Watchdog();

  void set_silence_limit(double seconds) { silence_limit_ = seconds; }
  // Text that rank 0 prints after the reason for an abort.
  void set_failure_hint(const std::string& hint);
  // On rank 0: whether any rank has requested a stop.
  bool stop_requested() const { return stop_ || stop_requested_by_others_; }

  // Aborts the job, with rank 0 printing the reason once. Any thread.
  [[noreturn]] void fail(TandemStatus status, const std::string& reason);

 private:
  // A message's first byte. The sender's name follows, or the text of a warning or a failure.
  enum MessageType : char { kHeartbeat, kStopRequest, kWarning, kFailed, kBadInput, kDone };
  struct Watched {
    std::string name;
    double silence = 0;
  };

  void run();
  void send_to_watched(MessageType type) const;
  // Never throws: if rank 0 is unreachable, the heartbeat timeout ends the job.
  void send_to_root(MessageType type, const std::string& text) const;
  void handle_message(const Message& message);
  [[noreturn]] void end(MessageType type, const std::string& reason);

  const Group job_;
  const std::function<void(int)> abort_;
  const StopFlag& stop_;
  const std::string name_;
  std::map<int, Watched> watched_;  // by rank, until it is done
  std::atomic<double> silence_limit_ = kDefaultSilenceSeconds;
  std::atomic<bool> stop_requested_by_others_ = false, done_ = false;
  std::mutex mutex_;  // guards the hint; the aborting thread never releases it
  std::string failure_hint_;
  std::thread thread_;
};

}  // namespace tandem
