#include "experiment/checkpoint.hpp"

#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>

#include "host/error.hpp"
#include "host/json.hpp"

namespace tandem {
namespace {

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");

constexpr std::array kMagic{'T', 'A', 'N', 'D', 'E', 'M', 'C', 'K'};
constexpr uint32_t kFormat = 1;

// Followed by the index as JSON, the tensors' bytes, and the CRC-32 of all that comes before it.
// Every later format keeps the magic, the format and the checksum where they are.
struct Header {
  std::array<char, 8> magic;
  uint32_t format;
  uint32_t index_bytes;
};

template <class Value>
void append(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Removes `count` bytes from the front.
std::string_view take(std::string_view& bytes, double count) {
  if (count < 0 || count > static_cast<double>(bytes.size())) {
    throw std::runtime_error("its index does not match its size");
  }
  const std::string_view front = bytes.substr(0, static_cast<size_t>(count));
  bytes.remove_prefix(front.size());
  return front;
}

Checkpoint decode_body(std::string_view bytes, uint32_t index_bytes) {
  const Json index = Json::parse(take(bytes, index_bytes));
  Checkpoint checkpoint{{index.at("iteration"), index.at("env_steps"), index.at("seconds")}, {}};
  for (const Json& entry : index.at("tensors")) {
    StoredTensor& tensor = checkpoint.archive.tensors[entry.at("name")];
    tensor.dtype = {entry.at("code"), entry.at("bits"), 1};
    entry.at("shape").get_to(tensor.shape);
    double size = tensor.dtype.bits / 8.0;
    for (const int64_t extent : tensor.shape) size *= static_cast<double>(extent);
    tensor.bytes = take(bytes, size);
  }
  return checkpoint;
}

}  // namespace

uint32_t crc32(std::string_view bytes) {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  Json tensors = Json::array();
  size_t payload = 0;
  for (const auto& [name, tensor] : checkpoint.archive.tensors) {
    tensors.push_back({{"name", name},
                       {"code", tensor.dtype.code},
                       {"bits", tensor.dtype.bits},
                       {"shape", tensor.shape}});
    payload += tensor.bytes.size();
  }
  const std::string index = Json{
      {"iteration", checkpoint.progress.iteration},
      {"env_steps", checkpoint.progress.env_steps},
      {"seconds", checkpoint.progress.seconds},
      {"tensors", tensors}}.dump();
  std::string bytes;
  bytes.reserve(sizeof(Header) + index.size() + payload + sizeof(uint32_t));
  append(bytes, Header{kMagic, kFormat, static_cast<uint32_t>(index.size())});
  bytes += index;
  for (const auto& [name, tensor] : checkpoint.archive.tensors) bytes += tensor.bytes;
  append(bytes, crc32(bytes));
  return bytes;
}

Checkpoint decode_checkpoint(std::string_view bytes, const std::string& origin) {
  const auto damaged = [&](const char* reason) {
    return bad_input("{} is damaged: {}", origin, reason);
  };
  Header header{};
  uint32_t checksum = 0;
  if (bytes.size() < sizeof(header) + sizeof(checksum)) throw damaged("it is cut short");
  std::memcpy(&header, bytes.data(), sizeof(header));
  std::memcpy(&checksum, bytes.data() + bytes.size() - sizeof(checksum), sizeof(checksum));
  bytes.remove_suffix(sizeof(checksum));
  if (header.magic != kMagic) throw damaged("it does not begin as a checkpoint does");
  if (crc32(bytes) != checksum) throw damaged("its checksum does not match");
  if (header.format > kFormat) {
    throw bad_input("{} has format {}, and this release reads up to {}; upgrade Tandem", origin,
                    header.format, kFormat);
  }
  try {
    Checkpoint checkpoint = decode_body(bytes.substr(sizeof(header)), header.index_bytes);
    checkpoint.archive.origin = origin;
    return checkpoint;
  } catch (const std::exception& error) {
    throw damaged(error.what());
  }
}

}  // namespace tandem
