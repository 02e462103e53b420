// Calling MPI from several threads. One lock covers every call, and none blocks, so any MPI that
// allows serialised threads will do, and waiting does not spin on a core that physics needs.
#pragma once

#include <mpi.h>

#include <chrono>
#include <mutex>
#include <thread>

namespace tandem::mpi {

std::mutex& library_lock();

// Throws MPI's own words for a code other than MPI_SUCCESS.
void check(int code);

template <class Function, class... Args>
void call(Function function, Args... args) {
  const std::lock_guard lock(library_lock());
  check(function(args...));
}

// MPI counts in int.
int count_of(size_t elements);

template <class Done>
void wait_until(Done done) {
  // Peers in step arrive within moments, and a sleep would take longer than that.
  constexpr std::chrono::milliseconds kEager(2);
  constexpr std::chrono::microseconds kNap(50);
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    if (std::chrono::steady_clock::now() - start < kEager) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
}

bool is_complete(MPI_Request& request);

// Calls a function whose last result is a request, and waits for that.
template <class Function, class... Args>
void complete(Function function, Args... args) {
  MPI_Request request = MPI_REQUEST_NULL;
  call(function, args..., &request);
  wait_until([&] { return is_complete(request); });
}

}  // namespace tandem::mpi
