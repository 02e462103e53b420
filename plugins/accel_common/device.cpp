#include "device.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/zeros.h>
#include <c10/core/AutogradState.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "stream.hpp"
#include "tandem/sdk/torch.hpp"

using tandem::accel::backend;

namespace tandem::accel {
namespace {

// LibTorch rounds pinned allocations up to a power of two, and they cannot be swapped out. Larger
// tensors are replay buffers, whose batches are gathered before they are copied.
constexpr int64_t kMaxPinnedBytes = 256 << 20;

std::string read_precision(const sdk::Settings& settings, const Hardware& hardware) {
  sdk::Texts choices{"float32", "tf32", "bfloat16"};
  if (backend().type == at::kCPU) choices.emplace_back("mixed");
  const char* fastest = hardware.has_fused_bfloat16 ? "mixed"
                        : hardware.has_tf32         ? "tf32"
                                                    : "float32";
  std::string precision = settings.text("precision", fastest, choices);
  // No error, so that a run can move to such a machine.
  if (precision == "mixed" && !hardware.has_fused_bfloat16) {
    settings.warn("precision", "this CPU has no AVX-512 BF16, so products are in float32");
    return "float32";
  }
  if ((precision == "tf32" && !hardware.has_tf32) ||
      (precision == "bfloat16" && !hardware.has_bfloat16)) {
    settings.reject("precision", hardware.name + " has no " + precision + "; use float32");
  }
  return precision;
}

}  // namespace
}  // namespace tandem::accel

TandemDevice::TandemDevice(int index, const tandem::sdk::Settings& settings)
    : device_(backend().type,
              static_cast<c10::DeviceIndex>(backend().type == at::kCPU ? -1 : index)),
      runtime_device_(device_.str()) {
  at::globalContext().lazyInitDevice(device_.type());
  // A DeviceGuard would switch back to device 0, and allocate a context there.
  c10::impl::VirtualGuardImpl(device_.type()).setDevice(device_);
  const tandem::accel::Hardware hardware = backend().inspect(device_);
  const std::string precision = tandem::accel::read_precision(settings, hardware);
  casts_to_bfloat16_ = precision == "bfloat16";
  if (backend().allow_tf32 != nullptr) backend().allow_tf32(precision == "tf32");

  description_ =
      hardware.name + (precision == "float32"
                           ? ""
                           : " in " + precision + (precision == "mixed" ? " precision" : ""));
  info_ = {.struct_size = sizeof(TandemDeviceInfo),
           .description = description_.c_str(),
           .runtime_device = runtime_device_.c_str(),
           .device = {backend().dlpack_type, index},
           .shares_host_memory = device_.is_cpu() ? 1 : 0,
           .free_bytes = hardware.free_bytes,
           .needs_one_thread = backend().needs_one_thread ? 1 : 0,
           .rounds_products = precision == "float32" ? 0 : 1};
}

void TandemDevice::bind_thread(int threads) const {
  c10::impl::VirtualGuardImpl(device_.type()).setDevice(device_);
  at::set_num_threads(threads);
  // Run backward passes on this thread: no core is reserved for LibTorch's autograd threads.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  at::autocast::set_autocast_enabled(device_.type(), casts_to_bfloat16_);
  at::autocast::set_autocast_dtype(device_.type(), at::kBFloat16);
  // A cached cast would outlive the weights that it was made from.
  at::autocast::set_autocast_cache_enabled(false);
}

void TandemDevice::allocate(TandemMemory memory, DLTensor& tensor) {
  const c10::DeviceGuard current(device_);
  const at::ScalarType type = tandem::sdk::torch_type(tensor.dtype);
  const auto bytes = static_cast<int64_t>(tandem::sdk::byte_size(tensor));
  const bool on_device = memory == TANDEM_MEMORY_DEVICE;
  const bool pinned =
      !on_device && backend().has_streams && bytes <= tandem::accel::kMaxPinnedBytes;
  // An empty tensor needs an address too, as its key in allocations_.
  const at::Tensor owner =
      at::zeros({std::max<int64_t>(bytes / static_cast<int64_t>(at::elementSize(type)), 1)},
                at::device(on_device ? device_ : at::kCPU).dtype(type).pinned_memory(pinned));
  if (on_device) {
    tandem::accel::synchronize_stream(
        c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
  }
  tensor.data = owner.storage().mutable_data();
  tensor.device = on_device ? info_.device : DLDevice{kDLCPU, 0};
  tensor.strides = nullptr;
  tensor.byte_offset = 0;
  const std::lock_guard lock(mutex_);
  allocations_.emplace(tensor.data, owner);
}

void TandemDevice::release(const DLTensor& tensor) {
  const std::lock_guard lock(mutex_);
  allocations_.erase(tensor.data);
}
