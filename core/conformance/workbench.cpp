#include "conformance/workbench.hpp"

#include "tandem/sdk/random.hpp"

namespace tandem::conformance {
namespace {

constexpr int64_t kBallastBytes = 8 << 20;
constexpr int kBallastCopies = 8;

}  // namespace

Workbench::Workbench(const Device& device)
    : device_(device),
      ballast_(device, TANDEM_MEMORY_HOST, sdk::dtype_of<uint8_t>(), {kBallastBytes}),
      ballast_on_device_(device, TANDEM_MEMORY_DEVICE, sdk::dtype_of<uint8_t>(), {kBallastBytes}) {}

Workbench::~Workbench() { device_.drain(); }

const Buffer& Workbench::buffer(TandemMemory memory, DLDataType dtype, std::vector<int64_t> shape) {
  return buffers_.emplace_back(device_, memory, dtype, std::move(shape));
}

const Buffer& Workbench::indices(const std::vector<int64_t>& rows) {
  const Buffer& made = buffer(TANDEM_MEMORY_DEVICE, sdk::dtype_of<int64_t>(), {std::ssize(rows)});
  write(made, {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(int64_t)});
  return made;
}

void Workbench::delay(TandemStream* stream) const {
  for (int i = 0; i < kBallastCopies; ++i) copy(stream, ballast_, ballast_on_device_);
}

void Workbench::write(const Buffer& buffer, const std::string& bytes) const {
  const Buffer staged(device_, TANDEM_MEMORY_HOST, buffer.tensor().dtype,
                      sdk::shape_of(buffer.tensor()));
  poke(staged, bytes);
  copy(device_.stream(), staged, buffer);
  device_.synchronize();
}

std::string Workbench::read(const Buffer& buffer) const {
  const Buffer staged(device_, TANDEM_MEMORY_HOST, buffer.tensor().dtype,
                      sdk::shape_of(buffer.tensor()));
  copy(device_.stream(), buffer, staged);
  device_.synchronize();
  return peek(staged);
}

std::string pattern(const Buffer& buffer, int seed) {
  sdk::Random random(seed);
  std::string bytes(sdk::byte_size(buffer.tensor()), 0);
  for (char& byte : bytes) byte = static_cast<char>(1 + random.below(63));
  return bytes;
}

std::string peek(const Buffer& buffer) {
  return {sdk::elements<char>(buffer.tensor()), sdk::byte_size(buffer.tensor())};
}

void poke(const Buffer& buffer, const std::string& bytes) {
  bytes.copy(sdk::elements<char>(buffer.tensor()), bytes.size());
}

}  // namespace tandem::conformance
