// Compact DLPack tensors.
#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace tandem::sdk {

template <class Element>
constexpr DLDataType dtype_of() {
  const DLDataTypeCode code = std::is_floating_point_v<Element> ? kDLFloat
                              : std::is_signed_v<Element>       ? kDLInt
                                                                : kDLUInt;
  return {static_cast<uint8_t>(code), sizeof(Element) * 8, 1};
}

constexpr bool same_dtype(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

inline std::vector<int64_t> shape_of(const DLTensor& tensor) {
  return {tensor.shape, tensor.shape + tensor.ndim};
}

inline size_t byte_size(const DLTensor& tensor) {
  size_t bytes = tensor.dtype.bits / 8;
  for (int axis = 0; axis < tensor.ndim; ++axis) bytes *= tensor.shape[axis];
  return bytes;
}

// For tensors in host memory.
template <class Element = std::byte>
Element* elements(const DLTensor& tensor) {
  return reinterpret_cast<Element*>(static_cast<std::byte*>(tensor.data) + tensor.byte_offset);
}

// A non-owning view of a tensor.
class TensorView {
 public:
  TensorView(const void* data, DLDataType dtype, std::vector<int64_t> shape,
             DLDevice device = {kDLCPU, 0})
      : shape_(std::move(shape)),
        tensor_{const_cast<void*>(data),
                device,
                static_cast<int>(shape_.size()),
                dtype,
                shape_.data(),
                nullptr,
                0} {}
  template <class Element>
  TensorView(const Element* data, std::vector<int64_t> shape)
      : TensorView(data, dtype_of<Element>(), std::move(shape)) {}
  template <class Element>
  explicit TensorView(const std::vector<Element>& values)
      : TensorView(values.data(), {static_cast<int64_t>(values.size())}) {}
  TensorView(TensorView&&) = default;
  TensorView& operator=(TensorView&&) = default;

  DLTensor* get() { return &tensor_; }
  const DLTensor* get() const { return &tensor_; }
  const DLTensor& operator*() const { return tensor_; }

 private:
  std::vector<int64_t> shape_;
  DLTensor tensor_;
};

}  // namespace tandem::sdk
