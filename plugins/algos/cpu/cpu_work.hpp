// Helpers for custom operations that access a CPU tensor's memory directly.
#pragma once

#include <c10/util/FunctionRef.h>

#include "common/tensors.hpp"

namespace tandem::algos {

inline float* floats(const Tensor& tensor) { return tensor.data_ptr<float>(); }
inline bool is_cpu_float(const Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat;
}

// Runs tasks on as many threads as LibTorch may use. They are oneTBB's, which also step the
// physics: an idle one yields its core, and nothing waits for one that has not begun a task. Tasks
// may call this again, but should call no operation of LibTorch.
void parallel_for(size_t tasks, c10::function_ref<void(size_t)> work);

// Calls `work(first, count)` on pieces of an array that fit in a core's cache.
void parallel_pieces(size_t size, c10::function_ref<void(size_t, size_t)> work);

}  // namespace tandem::algos
