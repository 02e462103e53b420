#include "arrays.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

namespace tandem::tasks {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Bounds-checked reads of a file's bytes.
struct Bytes {
  std::string_view part(size_t first, size_t size) const {
    if (first > all.size() || size > all.size() - first) damaged();
    return all.substr(first, size);
  }
  template <class Value>
  Value at(size_t first) const {
    Value value;
    std::memcpy(&value, part(first, sizeof(Value)).data(), sizeof(Value));
    return value;
  }
  [[noreturn]] void damaged() const { throw damaged_file(origin); }

  std::string_view all;
  const std::string& origin;
};

// Converts a row-major index to a column-major one.
size_t column_major(size_t index, const std::vector<size_t>& shape) {
  size_t offset = 0;
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    offset = offset * *length + index % *length;
    index /= *length;
  }
  return offset;
}

}  // namespace

std::string read_data_file(const std::string& path) {
  std::error_code failure;
  const uintmax_t size = std::filesystem::file_size(path, failure);
  if (failure) throw bad_file(path, failure.message());
  if (size > kMaxDataBytes) throw bad_file(path, "is over the limit of 1 GiB; split it");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw bad_file(path, "cannot be read");
  }
  return bytes;
}

Array parse_npy(std::string_view bytes, const std::string& origin) {
  constexpr size_t kMaxHeaderSize = 1024;
  const Bytes file{bytes, origin};
  if (!bytes.starts_with(kNpyMagic)) throw bad_file(origin, "is no npy array; use numpy.save");
  const bool is_first_version = file.at<uint8_t>(6) == 1;
  const size_t header_size = is_first_version ? file.at<uint16_t>(8) : file.at<uint32_t>(8);
  const size_t header_start = is_first_version ? 10 : 12;
  const std::string header(file.part(header_start, header_size).substr(0, kMaxHeaderSize));

  std::smatch type;
  std::smatch shape;
  if (!std::regex_search(header, type, std::regex(R"('descr': *'[<|]([fi][48]|[US](\d{1,4}))')")) ||
      !std::regex_search(header, shape, std::regex(R"('shape': *\(([\d, ]*)\))"))) {
    throw bad_file(origin,
                   "save it as float32, float64, int32, int64, str or bytes, and not as objects");
  }
  Array array;
  const std::string code = type[1];
  const size_t size =
      type[2].matched ? (code[0] == 'U' ? 4 : 1) * std::stoul(type[2]) : code[1] - '0';
  size_t count = 1;
  std::istringstream lengths(shape[1]);
  for (size_t length = 0; lengths >> length; lengths.ignore()) {
    if (length > bytes.size() || (count *= length) > bytes.size()) file.damaged();
    array.shape.push_back(length);
  }

  const bool is_column_major = header.find("'fortran_order': True") != std::string::npos;
  for (size_t i = 0; i < count; ++i) {
    const size_t at =
        header_start + header_size + size * (is_column_major ? column_major(i, array.shape) : i);
    if (code == "f4") array.numbers.push_back(file.at<float>(at));
    if (code == "f8") array.numbers.push_back(file.at<double>(at));
    if (code == "i4") array.numbers.push_back(file.at<int32_t>(at));
    if (code == "i8") array.numbers.push_back(static_cast<double>(file.at<int64_t>(at)));
    if (code[0] == 'S') {
      const std::string_view padded = file.part(at, size);
      array.texts.emplace_back(padded.substr(0, padded.find('\0')));
    }
    if (code[0] != 'U') continue;
    std::u32string text;
    for (size_t k = 0; k < size && file.at<char32_t>(at + k) != 0; k += 4)
      text += file.at<char32_t>(at + k);
    array.texts.push_back(std::filesystem::path(text).string());  // as UTF-8
  }
  return array;
}

std::string to_npy(const std::vector<double>& numbers, size_t width) {
  constexpr char kHeaderSize = 118;  // the data then starts at a multiple of 64
  std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (" +
                       std::to_string(numbers.size() / width) + ", " + std::to_string(width) + ")}";
  header.resize(kHeaderSize - 1, ' ');
  std::string bytes(kNpyMagic);
  bytes.append({1, 0, kHeaderSize, 0}).append(header).append("\n");
  return bytes.append(reinterpret_cast<const char*>(numbers.data()),
                      sizeof(double) * numbers.size());
}

}  // namespace tandem::tasks
