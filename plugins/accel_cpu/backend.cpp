// The CPU as an accelerator. Work is done before each call returns.
#include "backend.hpp"

#include <ATen/Version.h>

namespace tandem::accel {
namespace {

bool has_bfloat16_dot_product() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace

const Backend& backend() {
  static const Backend cpu{.type = c10::kCPU,
                           .dlpack_type = kDLCPU,
                           .has_streams = false,
                           .count = [] { return 1; },
                           .inspect =
                               [](c10::Device /*device*/) {
                                 return Hardware{.name = "CPU (" + at::get_cpu_capability() + ")",
                                                 .has_bfloat16 = true,
                                                 .has_fused_bfloat16 = has_bfloat16_dot_product()};
                               }};
  return cpu;
}

}  // namespace tandem::accel
