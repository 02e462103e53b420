// An accelerator whose streams really run behind their callers, on threads that mostly sleep.
// `copy_ms` delays each copy, so memory that is touched too early holds the wrong rows. `work_ms`
// delays each event of the learner's stream, as an update on a device would.
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "tandem/abi/accelerator.h"
#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

struct TandemDevice {
  double copy_ms, work_ms;
  int copies_until_failure;  // in the streams that are not the learner's; 0: no failure
  TandemDeviceInfo info;
};

struct TandemEvent {
  std::mutex mutex;
  std::condition_variable changed;
  int64_t recorded = 0, completed = 0;

  int64_t ticket(int64_t added) {
    const std::lock_guard lock(mutex);
    return recorded += added;
  }
  void complete(int64_t ticket) {
    const std::lock_guard lock(mutex);
    completed = ticket;
    changed.notify_all();
  }
  void await(int64_t ticket) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return completed >= ticket; });
  }
};

struct TandemStream {
  explicit TandemStream(TandemDevice& device) : device(device) {}
  ~TandemStream() {
    enqueue(0, nullptr);
    thread_.join();
  }

  // No `work` ends the stream.
  void enqueue(double delay_ms, std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queue_.emplace_back(delay_ms, std::move(work));
    changed_.notify_all();
  }

  TandemDevice& device;
  bool is_learners = false;

 private:
  void run() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !queue_.empty(); });
      const auto [delay_ms, work] = queue_.front();
      queue_.pop_front();
      lock.unlock();
      if (!work) return;
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(delay_ms));
      work();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<double, std::function<void()>>> queue_;
  std::thread thread_{[this] { run(); }};
};

namespace tandem::test {
namespace {

using sdk::guard;

TandemDevice* open(const sdk::Settings& settings) {
  const auto megabytes = static_cast<uint64_t>(settings.integer("megabytes", 1024, {0}));
  return new TandemDevice{
      settings.number("copy_ms", 0, sdk::kNotNegative),
      settings.number("work_ms", 0, sdk::kNotNegative),
      settings.integer("copies_until_failure", 0, {0}),
      {sizeof(TandemDeviceInfo), "delayed", "cpu", {kDLExtDev, 0}, 0, megabytes << 20}};
}

void copy(TandemStream& stream, const DLTensor& from, const DLTensor& to) {
  if (!stream.is_learners && --stream.device.copies_until_failure == 0) {
    throw sdk::Error(TANDEM_FAILED, "the device fell off the bus");
  }
  if (sdk::shape_of(from) != sdk::shape_of(to)) throw sdk::Error(TANDEM_FAILED, "shapes differ");
  stream.enqueue(stream.device.copy_ms,
                 [source = sdk::elements(from), target = sdk::elements(to),
                  bytes = sdk::byte_size(from)] { std::memcpy(target, source, bytes); });
}

template <bool kGathers>
TandemStatus move_rows(TandemStream* stream, const DLTensor* from, const DLTensor* rows,
                       const DLTensor* to, TandemError* error) {
  return guard(error, [&] {
    for (const DLTensor* tensor : {from, rows, to}) {
      if (tensor->device.device_type == kDLCPU) throw sdk::Error(TANDEM_FAILED, "host memory");
    }
    const int64_t count = rows->shape[0];
    const size_t bytes = sdk::byte_size(kGathers ? *to : *from) / count;
    stream->enqueue(0, [count, bytes, source = sdk::elements(*from), target = sdk::elements(*to),
                        row = sdk::elements<int64_t>(*rows)] {
      for (int64_t i = 0; i < count; ++i) {
        std::memcpy(target + (kGathers ? i : row[i]) * bytes,
                    source + (kGathers ? row[i] : i) * bytes, bytes);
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
  api.allocate = [](TandemDevice*, TandemMemory memory, DLTensor* tensor, TandemError* error) {
    return guard(error, [&] {
      tensor->data = std::calloc(sdk::byte_size(*tensor) + 1, 1);
      tensor->device.device_type = memory == TANDEM_MEMORY_DEVICE ? kDLExtDev : kDLCPU;
    });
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
  api.gather = move_rows<true>;
  api.scatter = move_rows<false>;
  api.create_event = [](TandemDevice*, TandemEvent** event, TandemError* error) {
    return guard(error, [&] { *event = new TandemEvent; });
  };
  api.destroy_event = [](TandemEvent* event) { delete event; };
  api.record = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard(error, [&] {
      stream->enqueue(stream->is_learners ? stream->device.work_ms : 0,
                      [event, ticket = event->ticket(1)] { event->complete(ticket); });
    });
  };
  api.wait = [](TandemStream* stream, TandemEvent* event, TandemError* error) {
    return guard(error, [&] {
      stream->enqueue(0, [event, ticket = event->ticket(0)] { event->await(ticket); });
    });
  };
  api.synchronize = [](TandemEvent* event, TandemError* error) {
    return guard(error, [&] { event->await(event->ticket(0)); });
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
