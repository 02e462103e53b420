// The CPU as an accelerator. Work is done before each call returns, so events are always complete.
#include <ATen/Parallel.h>
#include <ATen/Version.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tandem/abi/accelerator.h"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/tensor.hpp"

struct TandemDevice {
  std::string description;
  TandemDeviceInfo info{};
};
struct TandemStream {};
struct TandemEvent {};

namespace tandem::cpu {
namespace {

using sdk::guard;

// LibTorch's own, so that its kernels take the same path on these tensors in every run.
constexpr size_t kAlignment = 64;

TandemDevice* open() {
  auto* device = new TandemDevice{"CPU (" + at::get_cpu_capability() + ")"};
  device->info = {.struct_size = sizeof(TandemDeviceInfo),
                  .description = device->description.c_str(),
                  .runtime_device = "cpu",
                  .device = {kDLCPU, 0},
                  .shares_host_memory = 1,
                  .free_bytes = 0};
  return device;
}

void allocate(DLTensor& tensor) {
  const size_t bytes = (sdk::byte_size(tensor) / kAlignment + 1) * kAlignment;
  tensor.data = std::aligned_alloc(kAlignment, bytes);
  if (tensor.data == nullptr) throw std::bad_alloc();
  std::memset(tensor.data, 0, bytes);
  tensor.device = {kDLCPU, 0};
  tensor.strides = nullptr;
  tensor.byte_offset = 0;
}

void require(bool condition, const char* problem) {
  if (!condition) throw sdk::Error(TANDEM_FAILED, problem);
}

void copy(const DLTensor& from, const DLTensor& to) {
  require(sdk::shape_of(from) == sdk::shape_of(to) && sdk::same_dtype(from.dtype, to.dtype),
          "copy: the tensors differ in shape or type");
  std::memcpy(sdk::elements(to), sdk::elements(from), sdk::byte_size(from));
}

// Pairs row i of `packed` with row rows[i] of `table`.
template <class Move>
void for_each_row(const DLTensor& table, const DLTensor& rows, const DLTensor& packed, Move move) {
  const int64_t count = rows.shape[0];
  require(packed.shape[0] == count, "rows: expected one index for each row");
  if (count == 0) return;
  const size_t bytes = sdk::byte_size(packed) / count;
  require(bytes * table.shape[0] == sdk::byte_size(table), "rows: the widths differ");
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = sdk::elements<int64_t>(rows)[i];
    require(row >= 0 && row < table.shape[0], "rows: an index is out of range");
    move(sdk::elements(table) + row * bytes, sdk::elements(packed) + i * bytes, bytes);
  }
}

void gather(const DLTensor& from, const DLTensor& rows, const DLTensor& to) {
  for_each_row(from, rows, to,
               [](void* table, void* packed, size_t bytes) { std::memcpy(packed, table, bytes); });
}

void scatter(const DLTensor& from, const DLTensor& rows, const DLTensor& to) {
  for_each_row(to, rows, from,
               [](void* table, void* packed, size_t bytes) { std::memcpy(table, packed, bytes); });
}

template <class... Args>
TandemStatus already_complete(Args... /*args*/) {
  return TANDEM_OK;
}

const TandemAcceleratorApi kApi{
    .struct_size = sizeof(TandemAcceleratorApi),
    .probe = [](int32_t* devices,
                TandemError* error) { return guard(error, [&] { *devices = 1; }); },
    .open = [](const TandemDeviceArgs*, TandemDevice** device,
               TandemError* error) { return guard(error, [&] { *device = open(); }); },
    .close = [](TandemDevice* device) { delete device; },
    .describe = [](const TandemDevice* device) { return &device->info; },
    .allocate = [](TandemDevice*, TandemMemory, DLTensor* tensor,
                   TandemError* error) { return guard(error, [&] { allocate(*tensor); }); },
    .release = [](TandemDevice*, const DLTensor* tensor) { std::free(tensor->data); },
    .create_stream =
        [](TandemDevice*, TandemStream** stream, TandemError* error) {
          return guard(error, [&] { *stream = new TandemStream; });
        },
    .destroy_stream = [](TandemStream* stream) { delete stream; },
    .bind_thread =
        [](TandemStream*, int32_t threads, TandemError* error) {
          return guard(error, [&] { at::set_num_threads(threads); });
        },
    .copy = [](TandemStream*, const DLTensor* from, const DLTensor* to,
               TandemError* error) { return guard(error, [&] { copy(*from, *to); }); },
    .gather = [](TandemStream*, const DLTensor* from, const DLTensor* rows, const DLTensor* to,
                 TandemError* error) { return guard(error, [&] { gather(*from, *rows, *to); }); },
    .scatter = [](TandemStream*, const DLTensor* from, const DLTensor* rows, const DLTensor* to,
                  TandemError* error) { return guard(error, [&] { scatter(*from, *rows, *to); }); },
    .create_event =
        [](TandemDevice*, TandemEvent** event, TandemError* error) {
          return guard(error, [&] { *event = new TandemEvent; });
        },
    .destroy_event = [](TandemEvent* event) { delete event; },
    .record = already_complete,
    .wait = already_complete,
    .synchronize = already_complete,
    .capture = nullptr,
    .replay = nullptr,
    .destroy_graph = nullptr,
    .join = nullptr,
    .sum = nullptr,
};

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* kind, const char* /*name*/) -> const void* {
                             return std::string_view(kind) == "accelerator" ? &kApi : nullptr;
                           }};

}  // namespace
}  // namespace tandem::cpu

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::cpu::kPlugin;
}
