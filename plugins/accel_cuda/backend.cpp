// NVIDIA GPUs.
#include "backend.hpp"

#include <ATen/Context.h>
#include <c10/cuda/CUDAException.h>
#include <cuda_runtime_api.h>

#include "graph.hpp"
#ifdef TANDEM_HAS_NCCL
#include "team.hpp"
#endif

namespace tandem::accel {
namespace {

// LibTorch for CUDA 13 has no kernels for older GPUs, such as Volta.
constexpr int kMinComputeCapability = CUDART_VERSION >= 13000 ? 75 : 50;
constexpr int kAmpere = 80;

std::string release_name(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
  return properties;
}

int compute_capability(const cudaDeviceProp& gpu) { return 10 * gpu.major + gpu.minor; }

sdk::Error too_old(const cudaDeviceProp& gpu) {
  return unavailable(std::string(gpu.name) + " is too old for " + release_name(CUDART_VERSION));
}

int count() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw unavailable("no NVIDIA driver was found; install one for " +
                      release_name(CUDART_VERSION));
  }
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaErrorInsufficientDriver) {
    throw unavailable(
        "the NVIDIA driver is for " + release_name(driver) + ", and LibTorch needs " +
        release_name(CUDART_VERSION) +
        "; update the driver, or build with TANDEM_BUILD=cuda12 as docs/devices.md says");
  }
  if (status == cudaErrorNoDevice) {
    throw unavailable(
        "the NVIDIA driver finds no device; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (status != cudaSuccess) {
    throw unavailable(std::string("the NVIDIA driver does not work: ") +
                      cudaGetErrorString(status));
  }
  for (int device = 0; device < devices; ++device) {
    if (compute_capability(properties_of(device)) >= kMinComputeCapability) return devices;
  }
  throw too_old(properties_of(0));
}

Hardware inspect(c10::Device device) {
  const cudaDeviceProp gpu = properties_of(device.index());
  if (compute_capability(gpu) < kMinComputeCapability) throw too_old(gpu);
  size_t free = 0;
  size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return {.name = gpu.name,
          .free_bytes = free,
          .has_tf32 = compute_capability(gpu) >= kAmpere,
          .has_bfloat16 = compute_capability(gpu) >= kAmpere};
}

}  // namespace

const Backend& backend() {
  static const Backend cuda{
      .type = c10::kCUDA,
      .dlpack_type = kDLCUDA,
      .count = count,
      .inspect = inspect,
      .allow_tf32 = [](bool allowed) { at::globalContext().setAllowTF32CuBLAS(allowed); },
      .capture = CudaGraph::capture,
#ifdef TANDEM_HAS_NCCL
      .make_team_key = NcclTeam::make_key,
      .join_team = NcclTeam::join,
#endif
  };
  return cuda;
}

}  // namespace tandem::accel
