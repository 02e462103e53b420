// Passes versioned policy snapshots from the learner to the collector.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "tandem/sdk/error.hpp"

namespace tandem {

template <class Snapshot>
class Mailbox {
 public:
  void publish(int64_t version, std::shared_ptr<const Snapshot> snapshot) {
    const std::lock_guard lock(mutex_);
    snapshots_[version] = std::move(snapshot);
    changed_.notify_all();
  }

  // Waits for exactly this version, so that results do not depend on timing, and drops older ones.
  std::shared_ptr<const Snapshot> take(int64_t version) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || snapshots_.contains(version); });
    if (closed_) throw sdk::Error(TANDEM_STOPPED, "stopped");
    snapshots_.erase(snapshots_.begin(), snapshots_.find(version));
    return snapshots_.at(version);
  }

  // From now on `take` throws.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, std::shared_ptr<const Snapshot>> snapshots_;
  bool closed_ = false;
};

}  // namespace tandem
