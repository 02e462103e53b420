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
  PendingSend& message = pending_.emplace_back(PendingSend{std::move(bytes)});
  call(MPI_Isend, message.bytes.data(), count, MPI_BYTE, to, tag, group, &message.request);
  changed_.notify_one();
}

void Outbox::progress_loop() {
  constexpr std::chrono::microseconds kPollInterval(100);
  std::unique_lock lock(mutex_);
  try {
    while (!closing_ || !pending_.empty()) {
      changed_.wait(lock, [&] { return closing_ || !pending_.empty(); });
      pending_.remove_if([](PendingSend& message) { return is_complete(message.request); });
      if (!pending_.empty()) changed_.wait_for(lock, kPollInterval);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace tandem::mpi
