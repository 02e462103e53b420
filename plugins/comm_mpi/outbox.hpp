// Messages on their way out. MPI moves a large one only while its sender keeps calling, so a thread
// does that, and the sender goes back to work.
#pragma once

#include <condition_variable>
#include <list>
#include <string>

#include "library.hpp"

namespace tandem::mpi {

class Outbox {
 public:
  // Waits until all have gone.
  ~Outbox();

  // Throws if an earlier message failed.
  void send(MPI_Comm group, int to, int tag, std::string bytes);

 private:
  struct Letter {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void push_along();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Letter> letters_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_{&Outbox::push_along, this};
};

}  // namespace tandem::mpi
