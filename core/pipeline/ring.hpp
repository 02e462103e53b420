// A blocking single-producer, single-consumer ring buffer. The writer waits while it is full.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "host/stop.hpp"

namespace tandem {

template <class Slot>
class Ring {
 public:
  template <class... Args>
  explicit Ring(int slots, const Args&... args) {
    for (int i = 0; i < slots; ++i) slots_.emplace_back(args...);
  }

  // The writer has the slot until `end_write`. Throws what the ring was closed with.
  Slot& begin_write() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || written_ - read_ < slots_.size(); });
    if (closed_) std::rethrow_exception(closed_);
    return slots_[written_ % slots_.size()];
  }
  void end_write() { advance(written_); }

  // The reader has the slot until `end_read`. It gets every slot that was written, and then what
  // the ring was closed with.
  Slot& begin_read(const StopFlag& stop) {
    // Polls `stop`, since a signal handler cannot notify a condition variable.
    constexpr std::chrono::milliseconds kPoll(20);
    std::unique_lock lock(mutex_);
    do {
      throw_if_stopped(stop);
    } while (!changed_.wait_for(lock, kPoll, [&] { return closed_ || read_ < written_; }));
    if (read_ == written_) std::rethrow_exception(closed_);
    return slots_[read_ % slots_.size()];
  }
  void end_read() { advance(read_); }

  // Either side may call it. Only the first reason is kept.
  void close(const std::exception_ptr& reason) {
    const std::lock_guard lock(mutex_);
    if (!closed_) closed_ = reason;
    changed_.notify_all();
  }

 private:
  void advance(size_t& count) {
    const std::lock_guard lock(mutex_);
    ++count;
    changed_.notify_all();
  }

  std::deque<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t written_ = 0, read_ = 0;
  std::exception_ptr closed_;
};

}  // namespace tandem
