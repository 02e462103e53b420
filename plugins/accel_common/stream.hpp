// The ABI's streams and events, over LibTorch's.
#pragma once

#include <c10/core/Event.h>
#include <c10/core/Stream.h>

#include "device.hpp"

struct TandemStream {
 public:
  explicit TandemStream(const TandemDevice& owner);

  const c10::Stream& stream() const { return stream_; }
  void bind_thread(int threads) const;

  void copy(const DLTensor& from, const DLTensor& to) const;
  void gather(const DLTensor& from, const DLTensor& rows, const DLTensor& to) const;

 private:
  at::Tensor borrow(const DLTensor& tensor) const;

  const TandemDevice& owner_;
  c10::Stream stream_;
};

struct TandemEvent {
 public:
  explicit TandemEvent(const TandemDevice& owner);

  void record(const TandemStream& stream);
  // Makes later work in `stream` wait for this event.
  void block(const TandemStream& stream) const;
  void synchronize() const;

 private:
  c10::Device device_;
  c10::Event event_;  // never recorded on a device without streams
};

namespace tandem::accel {

// Blocks until the stream's work is done.
void synchronize_stream(const c10::Stream& stream);

}  // namespace tandem::accel
