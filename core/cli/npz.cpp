#include "cli/npz.hpp"

#include <fmt/ranges.h>
#include <zip.h>

#include "host/error.hpp"

namespace tandem::cli {
namespace {

// Version 1.0 of the .npy format, whose header is padded to a multiple of 64 bytes.
template <class Values>
std::string npy(const std::string& type, const std::vector<int64_t>& shape, const Values& values) {
  constexpr size_t kPreamble = 10;
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{})}}",
                                   type, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(63 - (kPreamble + header.size()) % 64, ' ').push_back('\n');
  std::string bytes("\x93NUMPY\x01\x00", 8);
  bytes += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return (bytes += header)
      .append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
}

std::string npy_of_texts(const sdk::Texts& texts) {
  size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size());
  std::u32string all;
  for (const std::string& text : texts) {
    const std::u32string wide = fs::path(text).u32string();
    all.append(wide).append(width - wide.size(), 0);
  }
  return npy(fmt::format("U{}", width), {std::ssize(texts)}, all);
}

}  // namespace

void write_npz(const fs::path& file, const Trajectories& trajectories, double control_dt) {
  std::vector<std::pair<std::string, std::string>> entries{
      {"control_dt", npy("f8", {}, std::array{control_dt})}};
  for (const auto& [name, texts] : trajectories.names)
    entries.emplace_back(name, npy_of_texts(texts));
  for (const auto& [name, array] : trajectories.arrays)
    entries.emplace_back(name, npy("f4", array.shape, array.values));

  // libzip writes under another name, and renames the file when it is closed.
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!zip) throw bad_input("{}: cannot write it; choose another --trajectories", file.string());
  const auto check = [&](zip_int64_t result) {
    if (result < 0) throw failure("{}: {}", file.string(), zip_strerror(zip.get()));
    return result;
  };
  for (const auto& [name, bytes] : entries) {
    zip_source_t* source = zip_source_buffer(zip.get(), bytes.data(), bytes.size(), 0);
    const auto index =
        check(zip_file_add(zip.get(), (name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8));
    check(zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0));
  }
  check(zip_close(zip.get()));
  std::ignore = zip.release();
}

}  // namespace tandem::cli
