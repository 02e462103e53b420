// Thread-safe MPI calls. One lock covers every call, and no call blocks, so MPI_THREAD_SERIALIZED
// is enough, and a long wait does not spin on a core that physics needs.
#pragma once

#include <mpi.h>

#include <chrono>
#include <mutex>
#include <thread>

namespace tandem::mpi {

std::mutex& library_lock();

// Throws MPI's error string for any code but MPI_SUCCESS.
void check(int code);

template <class Function, class... Args>
void call(Function function, Args... args) {
  const std::lock_guard lock(library_lock());
  check(function(args...));
}

// MPI counts in int.
int count_of(size_t elements);

// How long a wait spins before it sleeps. Ranks reach a collective at about the same time, and one
// that slept would delay the next. A message may take much longer to arrive.
inline constexpr std::chrono::milliseconds kCollectiveSpinTime(20), kMessageSpinTime(1);

template <class Done>
void wait_until(std::chrono::milliseconds spin_time, Done done) {
  constexpr std::chrono::microseconds kPollInterval(50);
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    if (std::chrono::steady_clock::now() - start < spin_time) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kPollInterval);
    }
  }
}

bool is_complete(MPI_Request& request);

// Calls a nonblocking MPI function, whose last argument is a request, and waits for it to complete.
template <class Function, class... Args>
void call_and_wait(Function function, Args... args) {
  MPI_Request request = MPI_REQUEST_NULL;
  call(function, args..., &request);
  wait_until(kCollectiveSpinTime, [&] { return is_complete(request); });
}

}  // namespace tandem::mpi
