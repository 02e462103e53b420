#include "library.hpp"

#include <array>
#include <climits>

#include "tandem/sdk/error.hpp"

namespace tandem::mpi {

std::mutex& library_lock() {
  static std::mutex mutex;
  return mutex;
}

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw sdk::Error(TANDEM_FAILED, std::string("MPI failed: ") + text.data());
}

int count_of(size_t elements) {
  if (elements <= INT_MAX) return static_cast<int>(elements);
  throw sdk::Error(TANDEM_UNSUPPORTED,
                   "a message between ranks would exceed 2 GiB; lower envs or algorithm.steps");
}

bool is_complete(MPI_Request& request) {
  int done = 0;
  call(MPI_Test, &request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

}  // namespace tandem::mpi
