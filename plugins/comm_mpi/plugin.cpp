// The C ABI over MPI.
#include <pthread.h>

#include <string_view>

#include "outbox.hpp"
#include "tandem/abi/comm.h"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/sized.hpp"
#include "tandem/sdk/tensor.hpp"

struct TandemGroup {
  MPI_Comm communicator;
  TandemGroupInfo info;
};

namespace tandem::mpi {
namespace {

struct JobState {
  std::list<TandemGroup> groups;
  Outbox outbox;
};

// Exists from `join` to `leave`. A raw pointer, so that an exit in between does not wait for sends.
JobState* job_state = nullptr;

TandemGroup* add_group(MPI_Comm communicator) {
  auto info = sdk::sized<TandemGroupInfo>();
  call(MPI_Comm_rank, communicator, &info.rank);
  call(MPI_Comm_size, communicator, &info.ranks);
  const std::lock_guard lock(library_lock());
  return &job_state->groups.emplace_back(TandemGroup{communicator, info});
}

TandemGroup* join() {
  int threading = MPI_THREAD_SINGLE;
  call(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
  if (threading < MPI_THREAD_SERIALIZED) {
    throw sdk::Error(TANDEM_UNSUPPORTED, "this MPI was built without threads; use another build");
  }
  // The host probes devices in forked processes, which must not inherit an MPI call in progress.
  const auto unlock = [] { library_lock().unlock(); };
  ::pthread_atfork([] { library_lock().lock(); }, unlock, unlock);
  call(MPI_Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  job_state = new JobState;
  return add_group(MPI_COMM_WORLD);
}

void abort_job(int status) {
  // A call that involves a dead rank may never release the lock.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  wait_until(kMessageSpinTime, [&] {
    return library_lock().try_lock() || std::chrono::steady_clock::now() > deadline;
  });
  MPI_Abort(MPI_COMM_WORLD, status);
}

TandemGroup* split(const TandemGroup& group, int part) {
  // MPI has no nonblocking split. After a barrier, the blocking one returns quickly.
  call_and_wait(MPI_Ibarrier, group.communicator);
  MPI_Comm made = MPI_COMM_NULL;
  call(MPI_Comm_split, group.communicator, part, group.info.rank, &made);
  return add_group(made);
}

void sum(const TandemGroup& group, const DLTensor& tensor) {
  const bool is_double = sdk::same_dtype(tensor.dtype, sdk::dtype_of<double>());
  if (!is_double && !sdk::same_dtype(tensor.dtype, sdk::dtype_of<float>())) {
    throw sdk::Error(TANDEM_UNSUPPORTED, "only float32 and float64 can be summed between ranks");
  }
  call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, sdk::elements(tensor),
                count_of(sdk::byte_size(tensor) / (tensor.dtype.bits / 8)),
                is_double ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM, group.communicator);
}

void receive(const TandemGroup& group, int from, int channel, bool wait, const TandemInbox& inbox) {
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status{};
  wait_until(kMessageSpinTime, [&] {
    call(MPI_Improbe, from == TANDEM_ANY_RANK ? MPI_ANY_SOURCE : from, channel, group.communicator,
         &found, &message, &status);
    return found != 0 || !wait;
  });
  if (found == 0) return;
  int size = 0;
  call(MPI_Get_count, &status, MPI_BYTE, &size);
  std::string bytes(size, '\0');
  call_and_wait(MPI_Imrecv, bytes.data(), size, MPI_BYTE, &message);
  sdk::call(inbox.take, inbox.context, status.MPI_SOURCE, bytes.data(), bytes.size());
}

const TandemCommApi kApi{
    .struct_size = sizeof(TandemCommApi),
    .join = [](TandemGroup** job,
               TandemError* error) { return sdk::guard(error, [&] { *job = join(); }); },
    .leave =
        [](TandemGroup* /*job*/, TandemError* error) {
          return sdk::guard(error, [] {
            delete job_state;
            call(MPI_Finalize);
          });
        },
    .abort = [](TandemGroup* /*job*/, int32_t status) { abort_job(status); },
    .describe = [](const TandemGroup* group) { return &group->info; },
    .split =
        [](TandemGroup* group, int32_t part, TandemGroup** made, TandemError* error) {
          return sdk::guard(error, [&] { *made = split(*group, part); });
        },
    .sum = [](TandemGroup* group, const DLTensor* tensor,
              TandemError* error) { return sdk::guard(error, [&] { sum(*group, *tensor); }); },
    .broadcast =
        [](TandemGroup* group, void* bytes, size_t size, TandemError* error) {
          return sdk::guard(error, [&] {
            call_and_wait(MPI_Ibcast, bytes, count_of(size), MPI_BYTE, 0, group->communicator);
          });
        },
    .send =
        [](TandemGroup* group, int32_t to, int32_t channel, const void* bytes, size_t size,
           TandemError* error) {
          return sdk::guard(error, [&] {
            job_state->outbox.send(group->communicator, to, channel,
                                   {static_cast<const char*>(bytes), size});
          });
        },
    .receive =
        [](TandemGroup* group, int32_t from, int32_t channel, int32_t wait,
           const TandemInbox* inbox, TandemError* error) {
          return sdk::guard(error, [&] { receive(*group, from, channel, wait != 0, *inbox); });
        }};

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* kind, const char* /*name*/) -> const void* {
                             return std::string_view(kind) == "comm" ? &kApi : nullptr;
                           }};

}  // namespace
}  // namespace tandem::mpi

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::mpi::kPlugin;
}
