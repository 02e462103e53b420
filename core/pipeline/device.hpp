// The device that the learner runs on, through its accelerator plugin.
#pragma once

#include "host/loader.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

class Device {
 public:
  // `accelerator` is the run manifest's section. "auto" probes in child processes, so no thread may
  // have started yet. Binds the device's stream to the calling thread.
  Device(const Catalog& catalog, const Section& accelerator, int threads);

  const Provider& provider() const { return provider_; }
  const TandemAcceleratorApi& api() const { return api_; }
  const TandemDeviceInfo& info() const { return info_; }
  TandemDevice* handle() const { return handle_.get(); }
  TandemStream* stream() const { return stream_.get(); }

  // Blocks until the stream's work is done.
  void synchronize() const;

 private:
  Provider provider_;
  TandemAcceleratorApi api_;
  Handle<TandemDevice> handle_{nullptr, nullptr};
  Handle<TandemStream> stream_{nullptr, nullptr};
  Handle<TandemEvent> event_{nullptr, nullptr};
  TandemDeviceInfo info_{};
};

// A tensor that the accelerator allocated.
class Buffer {
 public:
  Buffer(const Device& device, TandemMemory memory, DLDataType dtype, std::vector<int64_t> shape);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  const DLTensor& tensor() const { return *view_; }

 private:
  const Device& device_;
  sdk::TensorView view_;
};

}  // namespace tandem
