// For plugins that link LibTorch: its tensors and its errors at the C ABI.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <string_view>

#include "tandem/sdk/error.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::sdk {

inline at::ScalarType torch_type(DLDataType dtype) {
  if (same_dtype(dtype, dtype_of<float>())) return at::kFloat;
  if (same_dtype(dtype, dtype_of<uint8_t>())) return at::kByte;
  if (same_dtype(dtype, dtype_of<int64_t>())) return at::kLong;
  throw Error(TANDEM_UNSUPPORTED, "a device holds only float32, uint8 and int64");
}

// Shares the memory of a compact tensor that is on the host or on `device`. On a device `data` may
// be a handle, so the offset is not added to it and LibTorch is not asked where it points.
inline at::Tensor borrow(const DLTensor& tensor, at::Device device) {
  if (tensor.device.device_type == kDLCPU) device = at::kCPU;
  const at::ScalarType type = torch_type(tensor.dtype);
  const auto first = static_cast<int64_t>(tensor.byte_offset / at::elementSize(type));
  const auto end = first + static_cast<int64_t>(byte_size(tensor) / at::elementSize(type));
  const at::Tensor up_to_end = at::for_blob(tensor.data, end)
                                   .options(at::device(device).dtype(type))
                                   .target_device(device)
                                   .make_tensor();
  return up_to_end.slice(0, first).view(shape_of(tensor));
}

// Describes a compact tensor of signed numbers. `device` is its label unless it is on the CPU.
inline TensorView lend(const at::Tensor& tensor, DLDevice device = {kDLCPU, 0}) {
  const DLDataType dtype{static_cast<uint8_t>(tensor.is_floating_point() ? kDLFloat : kDLInt),
                         static_cast<uint8_t>(8 * tensor.element_size()), 1};
  TensorView view(tensor.storage().data(), dtype, tensor.sizes().vec(),
                  tensor.is_cpu() ? DLDevice{kDLCPU, 0} : device);
  view.get()->byte_offset = tensor.storage_offset() * tensor.element_size();
  return view;
}

// Like `guard`. LibTorch's errors lose their stack trace, and a lack of memory gets its status.
template <class Body>
TandemStatus guard_torch(TandemError* error, Body&& body) noexcept {
  return guard(error, [&] {
    try {
      body();
    } catch (const c10::OutOfMemoryError& thrown) {
      throw Error(TANDEM_OUT_OF_MEMORY, thrown.what_without_backtrace());
    } catch (const c10::Error& thrown) {
      // Only some of its allocators throw the type above.
      const std::string_view message = thrown.what_without_backtrace();
      bool lacks_memory = false;
      for (const char* sign : {"out of memory", "can't allocate memory", "Invalid buffer size"}) {
        lacks_memory |= message.find(sign) != std::string_view::npos;
      }
      throw Error(lacks_memory ? TANDEM_OUT_OF_MEMORY : TANDEM_FAILED, std::string(message));
    }
  });
}

}  // namespace tandem::sdk
