// Intel GPUs. Many lack float64, which nothing puts on a device.
#include "backend.hpp"

#include <ATen/xpu/XPUContext.h>
#include <c10/core/CachingDeviceAllocator.h>

#include <algorithm>

namespace tandem::accel {
namespace {

// kDLOneAPI, which DLPack 0.6 lacks.
constexpr auto kOneApiDeviceType = static_cast<DLDeviceType>(14);

bool has_driver() {
  const std::vector<sycl::platform> platforms = sycl::platform::get_platforms();
  return std::any_of(platforms.begin(), platforms.end(), [](const sycl::platform& platform) {
    return platform.get_backend() == sycl::backend::ext_oneapi_level_zero;
  });
}

int count() {
  if (!has_driver()) {
    throw unavailable("no Level Zero driver was found; install Intel's compute runtime");
  }
  if (c10::xpu::device_count() == 0) {
    throw unavailable(
        "the Level Zero driver finds no GPU; check ZE_AFFINITY_MASK, and that you are in the group "
        "\"render\"");
  }
  return c10::xpu::device_count();
}

Hardware inspect(c10::Device device) {
  const c10::xpu::DeviceProp& properties = *at::xpu::getDeviceProperties(device.index());
  // Integrated GPUs report only their total memory.
  const bool reports_free_memory =
      c10::xpu::get_raw_device(device.index()).has(sycl::aspect::ext_intel_free_memory);
  return {
      .name = properties.name,
      .free_bytes = reports_free_memory
                        ? c10::getDeviceAllocator(c10::kXPU)->getMemoryInfo(device.index()).first
                        : properties.global_mem_size,
      .has_bfloat16 = properties.has_bfloat16_conversions};
}

}  // namespace

const Backend& backend() {
  static const Backend xpu{
      .type = c10::kXPU, .dlpack_type = kOneApiDeviceType, .count = count, .inspect = inspect};
  return xpu;
}

}  // namespace tandem::accel
