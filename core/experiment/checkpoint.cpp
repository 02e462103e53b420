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

// Followed by the packed archive, and the CRC-32 of all that comes before it.
// Every later format keeps the magic, the format and the checksum where they are.
struct Header {
  std::array<char, 8> magic;
  uint32_t format;
};

template <class Value>
void append(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

}  // namespace

uint32_t crc32(std::string_view bytes) {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  const Progress& progress = checkpoint.progress;
  std::string bytes;
  append(bytes, Header{kMagic, kFormat});
  pack_into(bytes, checkpoint.archive,
            {{"iteration", progress.iteration},
             {"env_steps", progress.env_steps},
             {"seconds", progress.seconds}});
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
    Json index;
    Archive archive = unpack(bytes.substr(sizeof(header)), &index);
    archive.origin = origin;
    return {{index.at("iteration"), index.at("env_steps"), index.at("seconds")},
            std::move(archive)};
  } catch (const std::exception& error) {
    throw damaged(error.what());
  }
}

}  // namespace tandem
