// Graph capture for CUDA and for ROCm, whose LibTorch has the same classes in other headers.
#pragma once

#ifdef USE_ROCM
#include <ATen/hip/HIPGraph.h>
#else
#include <ATen/cuda/CUDAGraph.h>
#endif

#include "backend.hpp"

namespace tandem::accel {

class CudaGraph : public TandemGraph {
 public:
  static std::unique_ptr<TandemGraph> capture(const std::function<void()>& body) {
    return std::make_unique<CudaGraph>(body);
  }

  explicit CudaGraph(const std::function<void()>& body) {
    graph_.capture_begin(*pool_, kCaptureMode);
    try {
      body();
    } catch (...) {
      // End the capture so that the stream is usable again, and report the body's error.
      TandemError ignored{};
      sdk::guard(&ignored, [&] { graph_.capture_end(); });
      throw;
    }
    graph_.capture_end();
  }

  void replay() override { graph_.replay(); }

 private:
#ifdef USE_ROCM
  static constexpr auto kCaptureMode = hipStreamCaptureModeThreadLocal;
#else
  static constexpr auto kCaptureMode = cudaStreamCaptureModeThreadLocal;
#endif

  // A thread's graphs run one after another, so they share their scratch memory. LibTorch does not
  // allow a pool's reuse once its last graph is gone.
  static std::shared_ptr<c10::MempoolId_t> share_pool() {
    thread_local std::weak_ptr<c10::MempoolId_t> in_use;
    std::shared_ptr<c10::MempoolId_t> pool = in_use.lock();
    if (!pool) in_use = pool = std::make_shared<c10::MempoolId_t>(at::cuda::graph_pool_handle());
    return pool;
  }

  std::shared_ptr<c10::MempoolId_t> pool_ = share_pool();
  at::cuda::CUDAGraph graph_;
};

}  // namespace tandem::accel
