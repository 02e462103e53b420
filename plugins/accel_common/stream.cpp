#include "stream.hpp"

#include <ATen/ops/index_select.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "tandem/sdk/torch.hpp"

using c10::impl::VirtualGuardImpl;
using tandem::accel::backend;

namespace tandem::accel {
namespace {

void synchronize_device(c10::Device device) {
  if (!device.is_cpu()) VirtualGuardImpl(device.type()).synchronizeDevice(device.index());
}

// LibTorch would broadcast, convert or resize instead.
void require_match(bool matches) {
  if (!matches) throw sdk::Error(TANDEM_FAILED, "the tensors differ in shape or type");
}

}  // namespace

void synchronize_stream(const c10::Stream& stream) {
  if (backend().has_streams) return stream.synchronize();
  synchronize_device(stream.device());
}

}  // namespace tandem::accel

TandemStream::TandemStream(const TandemDevice& owner)
    : owner_(owner), stream_(VirtualGuardImpl(backend().type).getNewStream(owner.device())) {}

void TandemStream::bind_thread(int threads) const {
  owner_.bind_thread(threads);
  VirtualGuardImpl(backend().type).exchangeStream(stream_);
}

at::Tensor TandemStream::borrow(const DLTensor& tensor) const {
  return tandem::sdk::borrow(tensor, owner_.device());
}

void TandemStream::copy(const DLTensor& from, const DLTensor& to) const {
  const c10::StreamGuard current(stream_);
  const at::Tensor source = borrow(from);
  const at::Tensor target = borrow(to);
  tandem::accel::require_match(source.sizes() == target.sizes() &&
                               source.dtype() == target.dtype());
  // LibTorch runs a host-to-host copy immediately, ahead of the stream's queued work.
  if (source.is_cpu() && target.is_cpu()) tandem::accel::synchronize_stream(stream_);
  target.copy_(source, /*non_blocking=*/backend().has_streams);
}

void TandemStream::gather(const DLTensor& from, const DLTensor& rows, const DLTensor& to) const {
  const c10::StreamGuard current(stream_);
  const at::Tensor table = borrow(from);
  at::Tensor packed = borrow(to);
  tandem::accel::require_match(packed.size(0) == rows.shape[0] &&
                               packed.sizes().slice(1) == table.sizes().slice(1));
  if (packed.numel() > 0) at::index_select_out(packed, table, 0, borrow(rows));
}

TandemEvent::TandemEvent(const TandemDevice& owner)
    : device_(owner.device()), event_(device_.type()) {}

void TandemEvent::record(const TandemStream& stream) {
  if (!backend().has_streams) return;
  const c10::DeviceGuard current(device_);
  event_.record(stream.stream());
}

void TandemEvent::block(const TandemStream& stream) const { event_.block(stream.stream()); }

void TandemEvent::synchronize() const {
  if (backend().has_streams) return event_.synchronize();
  tandem::accel::synchronize_device(device_);
}
