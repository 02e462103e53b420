// Apple GPUs, through Metal. They have no float64, which nothing puts on a device.
#include "backend.hpp"

#include <ATen/detail/MPSHooksInterface.h>

#include <algorithm>

namespace tandem::accel {
namespace {

int count() {
  const at::MPSHooksInterface& metal = at::detail::getMPSHooks();
  if (!metal.isBuilt()) {
    throw unavailable(
        "this LibTorch was built without Metal; install the wheel for macOS on arm64");
  }
  if (!metal.hasMPS())
    throw unavailable("Metal finds no device; it needs Apple silicon and macOS 14");
  return 1;
}

Hardware inspect(c10::Device /*device*/) {
  const at::MPSHooksInterface& metal = at::detail::getMPSHooks();
  const size_t budget = metal.getRecommendedMaxMemory();
  return {.name = "Apple GPU",
          .free_bytes = budget - std::min(budget, metal.getDriverAllocatedMemory()),
          .has_bfloat16 = true};
}

}  // namespace

const Backend& backend() {
  // LibTorch has one Metal stream, and crashes if two threads use it.
  static const Backend mps{.type = c10::kMPS,
                           .dlpack_type = kDLMetal,
                           .has_streams = false,
                           .needs_one_thread = true,
                           .count = count,
                           .inspect = inspect};
  return mps;
}

}  // namespace tandem::accel
