#include "npz.hpp"

#include <zip.h>

#include <memory>
#include <vector>

#include "arrays.hpp"

namespace tandem::tasks {
namespace {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using ZipFile = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

// The archive reads `bytes` in place.
ZipArchive open_zip(std::string_view bytes, const std::string& origin) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  ZipArchive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);  // an archive owns its source only once it is open
    throw damaged_file(origin);
  }
  return archive;
}

// Checks the sizes that the directory states, before anything is allocated for them.
std::vector<zip_stat_t> list_entries(zip_t* archive, const std::string& origin) {
  std::vector<zip_stat_t> entries;
  zip_uint64_t bytes_left = kMaxDataBytes;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t& entry = entries.emplace_back();
    if (zip_stat_index(archive, index, 0, &entry) != 0) throw damaged_file(origin);
    if (entry.size > bytes_left) {
      throw bad_file(origin, "unpacks to over the limit of 1 GiB; split it");
    }
    bytes_left -= entry.size;
  }
  return entries;
}

std::string read_entry(zip_t* archive, const zip_stat_t& entry, const std::string& origin) {
  const std::string remedy = "; save it with numpy.savez or numpy.savez_compressed";
  if (entry.encryption_method != ZIP_EM_NONE) {
    throw bad_file(origin, entry.name + (" is encrypted" + remedy));
  }
  if (zip_compression_method_supported(entry.comp_method, /*compress=*/0) == 0) {
    throw bad_file(origin, entry.name + (" has the unsupported ZIP compression method " +
                                         std::to_string(entry.comp_method) + remedy));
  }
  const ZipFile file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
  std::string bytes(entry.size, '\0');
  // libzip checks the CRC only when a read reaches the end of the data.
  char beyond_end = 0;
  if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      zip_fread(file.get(), &beyond_end, 1) != 0) {
    throw damaged_file(origin);
  }
  return bytes;
}

}  // namespace

std::map<std::string, std::string> unzip_npz(std::string_view bytes, const std::string& origin) {
  const ZipArchive archive = open_zip(bytes, origin);
  std::map<std::string, std::string> arrays;
  for (const zip_stat_t& entry : list_entries(archive.get(), origin)) {
    const std::string name = entry.name;
    arrays[name.substr(0, name.rfind(".npy"))] = read_entry(archive.get(), entry, origin);
  }
  return arrays;
}

}  // namespace tandem::tasks
