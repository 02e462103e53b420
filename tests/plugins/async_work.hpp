// What the test accelerators are made of: queues whose work runs behind their callers, events, and
// copies that notice when their source is written too early.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <thread>

#include "tandem/sdk/error.hpp"

namespace tandem::test {

using Work = std::function<void()>;

// As on a GPU, the first failure of queued work is what every later wait reports.
class Fault {
 public:
  void run(const Work& work) {
    TandemError error{};
    if (sdk::guard(&error, work) == TANDEM_OK) return;
    const std::lock_guard lock(mutex_);
    if (message_.empty()) message_ = error.message;
  }
  void report() {
    const std::lock_guard lock(mutex_);
    if (!message_.empty()) throw sdk::Error(TANDEM_FAILED, message_);
  }

 private:
  std::mutex mutex_;
  std::string message_;
};

class Queue {
 public:
  explicit Queue(Fault& fault) : fault_(fault) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    push(nullptr);
    thread_.join();
  }

  // No `work` ends the queue.
  void push(Work work, double delay_ms = 0) {
    const std::lock_guard lock(mutex_);
    queue_.emplace_back(delay_ms, std::move(work));
    changed_.notify_all();
  }

 private:
  void run() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !queue_.empty(); });
      const auto [delay_ms, work] = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      if (!work) return;
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(delay_ms));
      fault_.run(work);
    }
  }

  Fault& fault_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<double, Work>> queue_;
  std::thread thread_{[this] { run(); }};
};

// Copies of one share their state, so that queued work may outlive the event's owner.
class Event {
 public:
  void record(Queue& queue, double delay_ms = 0) const {
    queue.push(
        [state = state_, ticket = ticket(1)] {
          const std::lock_guard lock(state->mutex);
          state->completed = ticket;
          state->changed.notify_all();
        },
        delay_ms);
  }
  // It blocks until the latest recording so far is complete.
  Work waiter() const {
    return [state = state_, ticket = ticket(0)] {
      std::unique_lock lock(state->mutex);
      state->changed.wait(lock, [&] { return state->completed >= ticket; });
    };
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    int64_t recorded = 0, completed = 0;
  };
  int64_t ticket(int64_t added) const {
    const std::lock_guard lock(state_->mutex);
    return state_->recorded += added;
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

class CopyWatch {
 public:
  using Bytes = std::span<const char>;

  // `copy`, made to fail if the host changes `source` before it has run. Either span is empty if it
  // is not host memory.
  Work watch(Bytes source, Bytes target, Work copy) {
    const std::lock_guard lock(mutex_);
    const bool is_awaited = std::any_of(targets_.begin(), targets_.end(), [&](Bytes other) {
      return other.data() < source.data() + source.size() &&
             source.data() < other.data() + other.size();
    });
    // Then it is another copy that changes it.
    if (is_awaited) source = {};
    return [this, source, copy = std::move(copy), before = hash(source),
            pending = targets_.insert(targets_.end(), target)] {
      copy();
      const std::lock_guard done(mutex_);
      targets_.erase(pending);
      if (hash(source) == before) return;
      throw sdk::Error(TANDEM_FAILED, "a host buffer was written before its copy had run");
    };
  }

 private:
  static size_t hash(Bytes bytes) {
    return std::hash<std::string_view>()({bytes.data(), bytes.size()});
  }

  std::mutex mutex_;
  std::list<Bytes> targets_;
};

}  // namespace tandem::test
