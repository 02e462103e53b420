// Asynchronous sends. MPI makes progress on a large message only while the sender calls into it, so
// a progress thread polls the pending requests.
#pragma once

#include <condition_variable>
#include <list>
#include <string>

#include "library.hpp"

namespace tandem::mpi {

class Outbox {
 public:
  // Waits for all pending sends.
  ~Outbox();

  // Throws if an earlier message failed.
  void send(MPI_Comm group, int to, int tag, std::string bytes);

 private:
  struct PendingSend {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void progress_loop();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<PendingSend> pending_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_{&Outbox::progress_loop, this};
};

}  // namespace tandem::mpi
