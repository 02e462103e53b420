#include "experiment/event_file.hpp"

#include <bit>
#include <boost/crc.hpp>
#include <protozero/pbf_writer.hpp>

namespace tandem {
namespace {

// Field numbers of TensorBoard's event.proto and summary.proto.
enum EventField { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5 };
enum SummaryField { kValue = 1 };
enum ScalarField { kTag = 1, kSimpleValue = 2 };

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// The bytes, then their masked CRC-32C.
std::string checked(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return bytes + bytes_of<uint32_t>(std::rotr<uint32_t>(crc.checksum(), 15) + 0xa282ead8);
}

std::string record(const std::string& event) {
  return checked(bytes_of<uint64_t>(event.size())) + checked(event);
}

}  // namespace

std::string version_record(double wall_time) {
  std::string event;
  protozero::pbf_writer writer(event);
  writer.add_double(kWallTime, wall_time);
  writer.add_string(kFileVersion, "brain.Event:2");
  return record(event);
}

std::string scalars_record(double wall_time, int64_t step,
                           const std::vector<std::pair<std::string, double>>& scalars) {
  std::string event;
  {
    protozero::pbf_writer writer(event);
    writer.add_double(kWallTime, wall_time);
    writer.add_int64(kStep, step);
    protozero::pbf_writer summary(writer, kSummary);
    for (const auto& [tag, number] : scalars) {
      protozero::pbf_writer value(summary, kValue);
      value.add_string(kTag, tag);
      value.add_float(kSimpleValue, static_cast<float>(number));
    }
  }
  return record(event);
}

}  // namespace tandem
