// Helpers for custom operations that access a CPU tensor's memory directly.
#pragma once

#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>

#include <functional>

#include "common/tensors.hpp"

namespace tandem::algos {

inline float* floats(const Tensor& tensor) { return tensor.data_ptr<float>(); }

// Runs on LibTorch's thread pool. at::parallel_for would use it only if this plugin were built with
// the same OpenMP.
inline void parallel_for(int64_t tasks, const std::function<void(int64_t)>& work) {
  const Tensor indices = at::arange(tasks);
  const auto run = [&](char** data, const int64_t* strides, int64_t count, int64_t /*one*/) {
    for (int64_t i = 0; i < count; ++i) {
      work(*reinterpret_cast<const int64_t*>(data[0] + i * strides[0]));
    }
  };
  at::TensorIteratorConfig().add_const_input(indices).build().for_each(run, /*grain_size=*/1);
}

}  // namespace tandem::algos
