// The rate at which each side of the link sends.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace deploy {

constexpr double kLinkPeriod = 0.002;

// Paces a loop at kLinkPeriod. After a stall it makes up at most 10 periods, and drops the rest.
class Pacer {
 public:
  void wait() {
    constexpr auto kPeriod = std::chrono::duration_cast<Clock::duration>(Seconds(kLinkPeriod));
    next_ = std::max(next_ + kPeriod, Clock::now() - 10 * kPeriod);
    std::this_thread::sleep_until(next_);
  }
  // Since it was made.
  double seconds() const { return Seconds(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  Clock::time_point start_ = Clock::now(), next_ = start_;
};

}  // namespace deploy
