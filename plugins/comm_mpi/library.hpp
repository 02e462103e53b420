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

// How long a wait keeps its core awake. The ranks of a collective are in step and arrive soon, and
// one that slept would hold up the next. A message may be long in coming.
inline constexpr std::chrono::milliseconds kEagerInStep(20), kEagerForMessage(1);

template <class Done>
void wait_until(std::chrono::milliseconds eager, Done done) {
  constexpr std::chrono::microseconds kNap(50);
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    if (std::chrono::steady_clock::now() - start < eager) {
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
  wait_until(kEagerInStep, [&] { return is_complete(request); });
}

}  // namespace tandem::mpi
