// A thread that ends the job when a rank fails or falls silent, since a launcher may notice
// neither. Rank 0 and each other rank hear from one another every second. Rank 0 also prints the
// others' warnings, so that what all of them find is said once.
//
// Nothing is unwound or saved then: other threads may be waiting for the dead rank where nothing
// can interrupt them, and every file of a run is whole at all times.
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
  // `abort` ends every rank with an exit status. `stop` is this rank's own wish.
  Watchdog(const Group& job, std::function<void(int)> abort, const StopFlag& stop);
  // Waits until the ranks that it watches have come to their end too.
  ~Watchdog();

  void set_silence_limit(double seconds) { silence_limit_ = seconds; }
  // What rank 0 says after the reason for an end.
  void set_failure_hint(const std::string& hint);
  // On rank 0: whether any rank wishes to stop.
  bool stop_requested() const { return stop_ || stop_requested_by_others_; }

  // Rank 0 says why, once for the whole job, and ends it. Any thread.
  [[noreturn]] void fail(TandemStatus status, const std::string& reason);

 private:
  // A message's first byte. The sender's name follows, or the words of a warning or a failure.
  enum MessageType : char { kHeartbeat, kStopRequest, kWarning, kFailed, kBadInput, kDone };
  struct Watched {
    std::string name;
    double silence = 0;
  };

  void run();
  void send_to_watched(MessageType type) const;
  // Never throws: if rank 0 is out of reach, its silence ends the job.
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
  std::mutex mutex_;  // over the advice, and held for good by the thread that ends the job
  std::string failure_hint_;
  std::thread thread_;
};

}  // namespace tandem
