// A GPU simulated as a LibTorch device, so that accel_common and the algorithms run here as they do
// on hardware. It is stricter than hardware:
// - every operation runs later, on its stream's thread;
// - a tensor's data pointer is a handle, as on Metal, and there is no float64;
// - memory that is new, freed, or a graph's scratch holds NaNs;
// - TF32 truncates its operands instead of rounding them;
// - a captured step may not touch the host.
//
// These variables change it:
//   SIMULATED_MEGABYTES   what can be allocated, though it always reports 4 GiB as free
//   SIMULATED_ONE_THREAD  no streams and no graphs, and an error if a second thread uses it
//   SIMULATED_FAULT       "no_replay" skips replays; "eager_capture" also runs what it captures;
//                         "no_team" refuses to sum with other ranks
//   SIMULATED_LOG         a file that gets a line for each capture and replay
#pragma once

#include <ATen/core/Tensor.h>

#include "../async_work.hpp"

namespace tandem::test {

inline constexpr c10::DeviceType kSimulated = c10::DeviceType::PrivateUse1;

std::string env_variable(const char* name);

struct Recording {
  std::vector<Work> work;
  std::vector<Work> poison_scratch;
};

// Streams are numbered from 0, which each thread starts with.
c10::StreamId new_stream();
c10::StreamId& current_stream();
Queue& queue_of(c10::StreamId stream);
void drain(c10::StreamId stream);
void synchronize(const Event& event);
// Queues work in the current stream, or records it if this thread is capturing a graph.
void submit(Work work, double delay_ms = 0);
Recording*& recording();
void require_no_capture(const std::string& what);

void allow_tf32(bool allowed);

c10::Allocator& allocator();
// A CPU view of a device tensor's memory, which it keeps alive.
at::Tensor host_view(const at::Tensor& tensor);

}  // namespace tandem::test
