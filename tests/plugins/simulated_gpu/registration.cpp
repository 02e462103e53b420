// The simulated GPU's streams and events, as LibTorch asks for them.
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "machine.hpp"

namespace tandem::test {
namespace {

c10::Stream stream_from_id(c10::StreamId stream) {
  return c10::Stream(c10::Stream::UNSAFE, {kSimulated, 0}, stream);
}

class Guard : public c10::impl::NoOpDeviceGuardImpl<kSimulated> {
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return getDevice(); }
  c10::Device getDevice() const override { return {kSimulated, 0}; }

  c10::Stream getStream(c10::Device /*device*/) const noexcept override {
    return stream_from_id(current_stream());
  }
  c10::Stream getNewStream(c10::Device /*device*/, int /*priority*/) const override {
    return stream_from_id(new_stream());
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
    return stream_from_id(std::exchange(current_stream(), stream.id()));
  }
  void synchronizeStream(const c10::Stream& stream) const override { drain(stream.id()); }
  // Only a device without streams is asked for this.
  void synchronizeDevice(c10::DeviceIndex /*device*/) const override { drain(0); }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex /*device*/,
              c10::EventFlag /*flag*/) const override {
    if (*event == nullptr) *event = new Event;
    static_cast<Event*>(*event)->record(queue_of(stream.id()));
  }
  void block(void* event, const c10::Stream& stream) const override {
    queue_of(stream.id()).push(static_cast<Event*>(event)->waiter());
  }
  void synchronizeEvent(void* event) const override { synchronize(*static_cast<Event*>(event)); }
  void destroyEvent(void* event, c10::DeviceIndex /*device*/) const noexcept override {
    delete static_cast<Event*>(event);
  }
};

class Hooks : public at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*device*/) const override { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

[[maybe_unused]] const bool kRegistered = [] {
  c10::register_privateuse1_backend("simulated");
  c10::impl::registerDeviceGuard(kSimulated, new Guard);
  c10::SetAllocator(kSimulated, &allocator());
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  return true;
}();

}  // namespace
}  // namespace tandem::test
