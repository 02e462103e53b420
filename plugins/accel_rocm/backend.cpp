// AMD GPUs. LibTorch presents them as CUDA devices.
#include "backend.hpp"

#include <ATen/Context.h>
#include <c10/hip/HIPException.h>
#include <hip/hip_runtime_api.h>

#include <filesystem>

#include "../accel_cuda/graph.hpp"

namespace tandem::accel {
namespace {

int count() {
  if (!std::filesystem::exists("/dev/kfd") && !std::filesystem::exists("/dev/dxg")) {
    throw unavailable("no AMD driver was found, since /dev/kfd is missing; install amdgpu");
  }
  int devices = 0;
  const hipError_t status = hipGetDeviceCount(&devices);
  if (status == hipErrorNoDevice || (status == hipSuccess && devices == 0)) {
    throw unavailable(
        "the AMD driver finds no device; check rocminfo, HIP_VISIBLE_DEVICES, and that you are in "
        "the group \"render\"");
  }
  if (status != hipSuccess) {
    throw unavailable(std::string("the AMD driver does not work: ") + hipGetErrorString(status));
  }
  return devices;
}

Hardware inspect(c10::Device device) {
  hipDeviceProp_t properties{};
  C10_CUDA_CHECK(hipGetDeviceProperties(&properties, device.index()));
  const std::string_view architecture = properties.gcnArchName;
  size_t free = 0;
  size_t total = 0;
  C10_CUDA_CHECK(hipMemGetInfo(&free, &total));
  return {.name = properties.name,
          .free_bytes = free,
          .has_tf32 = architecture.starts_with("gfx94") || architecture.starts_with("gfx95"),
          .has_bfloat16 = true};
}

}  // namespace

const Backend& backend() {
  static const Backend rocm{
      .type = c10::kCUDA,
      .dlpack_type = kDLROCM,
      .count = count,
      .inspect = inspect,
      .allow_tf32 = [](bool allowed) { at::globalContext().setAllowTF32CuBLAS(allowed); },
      .capture = CudaGraph::capture};
  return rocm;
}

}  // namespace tandem::accel
