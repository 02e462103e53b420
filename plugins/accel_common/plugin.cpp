// The C ABI over a backend.
#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/headeronly/version.h>

#include "stream.hpp"
#include "tandem/sdk/torch.hpp"

namespace tandem::accel {
namespace {

using sdk::guard_torch;

void add_devices(TandemAcceleratorApi& api) {
  api.probe = [](int32_t* devices, TandemError* error) {
    return guard_torch(error, [&] { *devices = backend().count(); });
  };
  api.open = [](const TandemDeviceArgs* args, TandemDevice** device, TandemError* error) {
    return guard_torch(
        error, [&] { *device = new TandemDevice(args->index, sdk::Settings(args->settings)); });
  };
  api.close = [](TandemDevice* device) { delete device; };
  api.describe = [](const TandemDevice* device) { return &device->info(); };
  api.allocate = [](TandemDevice* device, TandemMemory memory, DLTensor* tensor,
                    TandemError* error) {
    return guard_torch(error, [&] { device->allocate(memory, *tensor); });
  };
  api.release = [](TandemDevice* device, const DLTensor* tensor) { device->release(*tensor); };
}

void add_streams(TandemAcceleratorApi& api) {
  api.create_stream = [](TandemDevice* device, TandemStream** stream, TandemError* error) {
    return guard_torch(error, [&] { *stream = new TandemStream(*device); });
  };
  api.destroy_stream = [](TandemStream* stream) {
    // An earlier call has already reported any device failure.
    TandemError ignored{};
    guard_torch(&ignored, [&] { synchronize_stream(stream->stream()); });
    delete stream;
  };
  api.bind_thread = [](TandemStream* stream, int32_t threads, TandemError* error) {
    return guard_torch(error, [&] { stream->bind_thread(threads); });
  };
  api.copy = [](TandemStream* stream, const DLTensor* from, const DLTensor* to,
                TandemError* error) {
    return guard_torch(error, [&] { stream->copy(*from, *to); });
  };
  api.gather = [](TandemStream* stream, const DLTensor* from, const DLTensor* rows,
                  const DLTensor* to, TandemError* error) {
    return guard_torch(error, [&] { stream->gather(*from, *rows, *to); });
  };
}

void add_events(TandemAcceleratorApi& api) {
  api.create_event = [](TandemDevice* device, TandemEvent** event, TandemError* error) {
    return guard_torch(error, [&] { *event = new TandemEvent(*device); });
  };
  api.destroy_event = [](TandemEvent* event) { delete event; };
  api.record = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard_torch(error, [&] { event->record(*stream); });
  };
  api.wait = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard_torch(error, [&] { event->block(*stream); });
  };
  api.synchronize = [](TandemEvent* event, TandemError* error) {
    return guard_torch(error, [&] { event->synchronize(); });
  };
}

void add_graphs(TandemAcceleratorApi& api) {
  api.capture = [](TandemStream* /*bound*/, TandemStatus (*body)(void*, TandemError*),
                   void* context, TandemGraph** graph, TandemError* error) {
    return guard_torch(
        error, [&] { *graph = backend().capture([&] { sdk::call(body, context); }).release(); });
  };
  api.replay = [](TandemStream* stream, TandemGraph* graph, TandemError* error) {
    return guard_torch(error, [&] {
      const c10::StreamGuard current(stream->stream());
      graph->replay();
    });
  };
  api.destroy_graph = [](TandemGraph* graph) { delete graph; };
}

void add_teams(TandemAcceleratorApi& api) {
  api.make_team_key = [](TandemDevice* /*device*/, TandemTeamKey* key, TandemError* error) {
    return guard_torch(error, [&] { backend().make_team_key(*key); });
  };
  api.join_team = [](TandemDevice* device, const TandemTeamKey* key, int32_t rank, int32_t ranks,
                     TandemTeam** team, TandemError* error) {
    return guard_torch(error, [&] {
      const c10::DeviceGuard current(device->device());
      *team = backend().join_team(*key, rank, ranks).release();
    });
  };
  api.leave_team = [](TandemTeam* team) { delete team; };
  api.sum = [](TandemStream* stream, TandemTeam* team, const DLTensor* tensor, TandemError* error) {
    return guard_torch(error, [&] {
      const c10::StreamGuard current(stream->stream());
      team->sum(sdk::borrow(*tensor, stream->stream().device()));
    });
  };
}

const void* find(const char* kind, const char* /*name*/) {
  static const TandemAcceleratorApi table = [] {
    auto api = sdk::sized<TandemAcceleratorApi>();
    add_devices(api);
    add_streams(api);
    add_events(api);
    if (backend().capture != nullptr) add_graphs(api);
    if (backend().join_team != nullptr) add_teams(api);
    return api;
  }();
  return std::string_view(kind) == "accelerator" ? &table : nullptr;
}

// LibTorch's C++ interface changes with each release, while its libraries keep their names.
void check_libtorch_version() {
  const uint64_t loaded = aoti_torch_abi_version();
  if (loaded >> 48 == TORCH_ABI_VERSION >> 48) return;
  throw unavailable("it was built for LibTorch " TORCH_VERSION ", but LibTorch " +
                    std::to_string(loaded >> 56) + "." + std::to_string(loaded >> 48 & 0xff) +
                    " was loaded; rebuild it, or install that release");
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};

}  // namespace
}  // namespace tandem::accel

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* error) {
  using namespace tandem;
  return sdk::guard(error, accel::check_libtorch_version) == TANDEM_OK ? &accel::kPlugin : nullptr;
}
