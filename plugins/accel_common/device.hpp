// An open device: its precision and its memory.
#pragma once

#include <ATen/core/Tensor.h>

#include <mutex>
#include <unordered_map>

#include "backend.hpp"
#include "tandem/sdk/settings.hpp"

struct TandemDevice {
 public:
  TandemDevice(int index, const tandem::sdk::Settings& settings);

  c10::Device device() const { return device_; }
  const TandemDeviceInfo& info() const { return info_; }
  // Makes this the calling thread's device, at its precision.
  void bind_thread(int threads) const;

  void allocate(TandemMemory memory, DLTensor& tensor);
  void release(const DLTensor& tensor);

 private:
  c10::Device device_;
  std::string description_, runtime_device_;
  bool casts_to_bfloat16_ = false;
  TandemDeviceInfo info_{};

  std::mutex mutex_;
  std::unordered_map<const void*, at::Tensor> allocations_;
};
