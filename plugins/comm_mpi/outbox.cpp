#include "outbox.hpp"

namespace tandem::mpi {

Outbox::~Outbox() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Outbox::send(MPI_Comm group, int to, int tag, std::string bytes) {
  const int count = count_of(bytes.size());
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  Letter& letter = letters_.emplace_back(Letter{std::move(bytes)});
  call(MPI_Isend, letter.bytes.data(), count, MPI_BYTE, to, tag, group, &letter.request);
  changed_.notify_one();
}

void Outbox::push_along() {
  constexpr std::chrono::microseconds kNap(100);
  std::unique_lock lock(mutex_);
  try {
    while (!closing_ || !letters_.empty()) {
      changed_.wait(lock, [&] { return closing_ || !letters_.empty(); });
      letters_.remove_if([](Letter& letter) { return is_complete(letter.request); });
      if (!letters_.empty()) changed_.wait_for(lock, kNap);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace tandem::mpi
