// An accelerator without LibTorch whose streams really run behind their callers. `copy_ms` delays
// each copy. `work_ms` delays each event of the learner's stream, as an update on a device would.
// `fault` breaks one promise of the ABI.
#include <cstdlib>

#include "../async_work.hpp"
#include "tandem/abi/accelerator.h"
#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

struct TandemDevice {
  double copy_ms, work_ms;
  int copies_until_failure;  // in the streams that are not the learner's; 0: no failure
  std::string fault;
  TandemDeviceInfo info;
  std::thread::id opener = std::this_thread::get_id();
  tandem::test::Fault failure{};
  tandem::test::CopyWatch copies{};
};

struct TandemEvent : tandem::test::Event {
  TandemDevice* device;
};

struct TandemStream : tandem::test::Queue {
  explicit TandemStream(TandemDevice& device) : Queue(device.failure), device(device) {}

  TandemDevice& device;
  bool is_learners = false;
};

namespace tandem::test {
namespace {

using sdk::guard;

TandemDevice* open(const sdk::Settings& settings) {
  const auto megabytes = static_cast<uint64_t>(settings.integer("megabytes", 1024, {0}));
  const int one_thread = settings.flag("one_thread", false) ? 1 : 0;
  return new TandemDevice{settings.number("copy_ms", 0, sdk::kNotNegative),
                          settings.number("work_ms", 0, sdk::kNotNegative),
                          settings.integer("copies_until_failure", 0, {0}),
                          settings.text("fault", ""),
                          {sizeof(TandemDeviceInfo),
                           "delayed",
                           "cpu",
                           {kDLExtDev, 0},
                           0,
                           megabytes << 20,
                           one_thread,
                           0}};
}

void allocate(const TandemDevice& device, TandemMemory memory, DLTensor& tensor) {
  const bool on_device = memory == TANDEM_MEMORY_DEVICE;
  const size_t bytes = sdk::byte_size(tensor);
  if (on_device && bytes > device.info.free_bytes) {
    if (device.fault == "crash") std::abort();
    throw std::bad_alloc();
  }
  tensor.data = std::malloc(bytes + 1);
  std::memset(tensor.data, device.fault == "unzeroed" ? 1 : 0, bytes);
  tensor.device.device_type = on_device ? kDLExtDev : kDLCPU;
}

void copy(TandemStream& stream, DLTensor from, const DLTensor& to) {
  TandemDevice& device = stream.device;
  if (device.info.needs_one_thread != 0 && std::this_thread::get_id() != device.opener) {
    throw sdk::Error(TANDEM_FAILED, "a second thread used the device");
  }
  if (!stream.is_learners && device.copies_until_failure > 0 &&
      --device.copies_until_failure == 0) {
    throw sdk::Error(TANDEM_FAILED, "the device fell off the bus");
  }
  if (sdk::shape_of(from) != sdk::shape_of(to)) throw sdk::Error(TANDEM_FAILED, "shapes differ");
  if (device.fault == "no_offset") from.byte_offset = 0;
  const auto on_host = [](const DLTensor& tensor) -> CopyWatch::Bytes {
    if (tensor.device.device_type != kDLCPU) return {};
    return {sdk::elements<char>(tensor), sdk::byte_size(tensor)};
  };
  const Work work = [source = sdk::elements(from), target = sdk::elements(to),
                     bytes = sdk::byte_size(from)] { std::memcpy(target, source, bytes); };
  if (device.fault == "hasty_host_copy" && !on_host(from).empty() && !on_host(to).empty()) {
    return work();
  }
  stream.push(device.copies.watch(on_host(from), on_host(to), work), device.copy_ms);
}

TandemStatus gather(TandemStream* stream, const DLTensor* from, const DLTensor* rows,
                    const DLTensor* to, TandemError* error) {
  return guard(error, [&] {
    for (const DLTensor* tensor : {from, rows, to}) {
      if (tensor->device.device_type == kDLCPU) throw sdk::Error(TANDEM_FAILED, "host memory");
    }
    const size_t bytes = sdk::byte_size(*to) / rows->shape[0];
    const int64_t count = rows->shape[0] - (stream->device.fault == "lost_row" ? 1 : 0);
    stream->push([count, bytes, source = sdk::elements(*from), target = sdk::elements(*to),
                  row = sdk::elements<int64_t>(*rows)] {
      for (int64_t i = 0; i < count; ++i) {
        std::memcpy(target + i * bytes, source + row[i] * bytes, bytes);
      }
    });
  });
}

TandemAcceleratorApi make_api() {
  auto api = sdk::sized<TandemAcceleratorApi>();
  api.probe = [](int32_t* devices, TandemError* error) {
    return guard(error, [&] { *devices = 1; });
  };
  api.open = [](const TandemDeviceArgs* args, TandemDevice** device, TandemError* error) {
    return guard(error, [&] { *device = open(sdk::Settings(args->settings)); });
  };
  api.close = [](TandemDevice* device) { delete device; };
  api.describe = [](const TandemDevice* device) { return &device->info; };
  api.allocate = [](TandemDevice* device, TandemMemory memory, DLTensor* tensor,
                    TandemError* error) {
    return guard(error, [&] { allocate(*device, memory, *tensor); });
  };
  api.release = [](TandemDevice*, const DLTensor* tensor) { std::free(tensor->data); };
  api.create_stream = [](TandemDevice* device, TandemStream** stream, TandemError* error) {
    return guard(error, [&] { *stream = new TandemStream(*device); });
  };
  api.destroy_stream = [](TandemStream* stream) { delete stream; };
  api.bind_thread = [](TandemStream* stream, int32_t, TandemError* error) {
    return guard(error, [&] { stream->is_learners = true; });
  };
  api.copy = [](TandemStream* stream, const DLTensor* from, const DLTensor* to,
                TandemError* error) { return guard(error, [&] { copy(*stream, *from, *to); }); };
  api.gather = gather;
  api.create_event = [](TandemDevice* device, TandemEvent** event, TandemError* error) {
    return guard(error, [&] { *event = new TandemEvent{{}, device}; });
  };
  api.destroy_event = [](TandemEvent* event) { delete event; };
  api.record = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard(error,
                 [&] { event->record(*stream, stream->is_learners ? stream->device.work_ms : 0); });
  };
  api.wait = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard(error, [&] {
      if (stream->device.fault != "no_wait") stream->push(event->waiter());
    });
  };
  api.synchronize = [](TandemEvent* event, TandemError* error) {
    return guard(error, [&] {
      event->waiter()();
      event->device->failure.report();
    });
  };
  return api;
}

const TandemAcceleratorApi kApi = make_api();
const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char*, const char*) -> const void* { return &kApi; }};

}  // namespace
}  // namespace tandem::test

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::test::kPlugin;
}
