// The device that the learner runs on, through its accelerator plugin.
#pragma once

#include "host/loader.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

// Runs now the forked probes that "auto" would run later. Call it before any thread starts.
void probe_devices_early(const Catalog& catalog);

class Device {
 public:
  // `accelerator` is the run manifest's section.
  Device(const Provider& provider, const Section& accelerator);
  // "auto" probes in child processes, so no runtime may have started its threads yet. It skips the
  // `taken` devices that other ranks on this machine use.
  Device(const Catalog& catalog, const Section& accelerator, int taken = 0);

  const Provider& provider() const { return provider_; }
  // Why "auto" skipped each plugin of higher priority.
  const sdk::Texts& skip_reasons() const { return skip_reasons_; }
  const TandemAcceleratorApi& api() const { return api_; }
  const TandemDeviceInfo& info() const { return info_; }
  TandemDevice* handle() const { return handle_.get(); }
  TandemStream* stream() const { return stream_.get(); }
  bool shares_host_memory() const { return info_.shares_host_memory != 0; }
  bool needs_one_thread() const { return info_.needs_one_thread != 0; }

  // Binds the calling thread, which is the learner's, to the device's stream.
  void bind(int threads) const { sdk::call(api_.bind_thread, stream(), threads); }
  Handle<TandemStream> create_stream() const {
    return create(api_.destroy_stream, api_.create_stream, handle());
  }
  Handle<TandemEvent> create_event() const {
    return create(api_.destroy_event, api_.create_event, handle());
  }
  void copy(TandemStream* stream, const DLTensor& from, const DLTensor& to) const {
    sdk::call(api_.copy, stream, &from, &to);
  }
  // Blocks until the stream's work is done.
  void synchronize() const;
  // `synchronize` that ignores errors, for use before memory is freed.
  void drain() const noexcept;

 private:
  void open(const Section& accelerator, int taken);

  sdk::Texts skip_reasons_;
  Provider provider_;
  TandemAcceleratorApi api_{};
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
  size_t row_bytes() const { return sdk::byte_size(tensor()) / tensor().shape[0]; }
  // Along the first axis.
  sdk::TensorView rows(int64_t first, int64_t count) const;

 private:
  const Device& device_;
  sdk::TensorView view_;
};

}  // namespace tandem
