// Buffers with known contents, and streams that can be kept busy, for the checks of a device.
#pragma once

#include <deque>

#include "pipeline/device.hpp"

namespace tandem::conformance {

// It owns what it makes, and waits for its streams before it frees their buffers.
class Workbench {
 public:
  static constexpr int64_t kRows = 64, kWidth = 257;

  explicit Workbench(const Device& device);
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  const Buffer& buffer(TandemMemory memory, DLDataType dtype = sdk::dtype_of<float>(),
                       std::vector<int64_t> shape = {kRows, kWidth});
  // Uploads `rows` to the device, and blocks until they are there.
  const Buffer& indices(const std::vector<int64_t>& rows);
  TandemStream* stream() { return streams_.emplace_back(device_.create_stream()).get(); }
  TandemEvent* event() { return events_.emplace_back(device_.create_event()).get(); }

  void copy(TandemStream* stream, const Buffer& from, const Buffer& to) const {
    device_.copy(stream, from.tensor(), to.tensor());
  }
  void record(TandemStream* stream, TandemEvent* event) const {
    sdk::call(device_.api().record, stream, event);
  }
  void wait(TandemStream* stream, TandemEvent* event) const {
    sdk::call(device_.api().wait, stream, event);
  }
  void synchronize(TandemEvent* event) const { sdk::call(device_.api().synchronize, event); }
  // Queues a few milliseconds of copies, to delay the stream's next work. One stream only.
  void delay(TandemStream* stream) const;

  // These two block, and use the device's own stream.
  void write(const Buffer& buffer, const std::string& bytes) const;
  std::string read(const Buffer& buffer) const;

 private:
  const Device& device_;
  const Buffer ballast_, ballast_on_device_;
  std::deque<Buffer> buffers_;
  std::vector<Handle<TandemEvent>> events_;
  std::vector<Handle<TandemStream>> streams_;
};

// Bytes that fill `buffer`, differ with the seed, and are finite as floats.
std::string pattern(const Buffer& buffer, int seed);
// For a buffer on the host. They do not wait for any stream.
std::string peek(const Buffer& buffer);
void poke(const Buffer& buffer, const std::string& bytes);

}  // namespace tandem::conformance
