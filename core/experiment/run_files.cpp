#include "experiment/run_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "env/scene.hpp"
#include "experiment/checkpoint.hpp"
#include "host/error.hpp"
#include "host/files.hpp"

namespace tandem {
namespace {

constexpr const char* kFilesFolder = "files";
constexpr const char* kFilesIndex = "files/index.json";
constexpr size_t kMaxIndexBytes = size_t{1} << 28;

std::string checksum_of(const fs::path& file) {
  return fmt::format("{:08x}", crc32(read_file(file)));
}

// The file itself, or those in the folder.
std::vector<fs::path> files_under(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  return files;
}

// An entry for each source: its text in the manifest, its copy, and the checksum of each file.
Json read_index(const fs::path& run) {
  const fs::path path = run / kFilesIndex;
  if (!fs::exists(path)) return Json::array();
  const Json index = Json::parse(read_file(path, kMaxIndexBytes), nullptr, false);
  const auto is_inside = [](const Json& name) {
    return name.is_string() &&
           fs::path(name.get<std::string>()).lexically_normal().string().starts_with("files/");
  };
  const auto is_entry = [&](const Json& entry) {
    return entry.is_object() && entry.value("source", Json()).is_string() &&
           is_inside(entry.value("copy", Json())) && entry.value("crc32", Json()).is_object();
  };
  if (!index.is_array() || !std::all_of(index.begin(), index.end(), is_entry)) {
    throw bad_input("{} is damaged; restore it, or delete it to use the original files",
                    path.string());
  }
  return index;
}

// Copies a model with its includes and assets.
void copy_model(const Catalog& catalog, const fs::path& model, const fs::path& copy) {
  Config none({"the run's copy of its model", "", Json::object()});
  try {
    write_from_model(catalog.select("scene", "standalone", none.root(), ""), none.root(), model,
                     copy);
  } catch (const Error& problem) {
    if (exit_status(problem.status()) != exit_status(TANDEM_BAD_INPUT)) throw;
    warn(fmt::format("the run holds {} without any file that it refers to: {}", model.string(),
                     problem.what()));
    write_atomically(copy, read_file(model));
  }
}

Json store_source(const Catalog& catalog, const NamedFile& file, const fs::path& run,
                  size_t number) {
  const fs::path folder = fs::path(kFilesFolder) / std::to_string(number);
  const fs::path copy = folder / file.path.filename();
  fs::remove_all(run / folder);  // left over from a killed run
  fs::create_directories(run / folder);
  const bool is_variants = file.field.size() == 4 && file.field[1] == "variants";
  if (file.field.back() == "model" && (file.field[1] == "robot" || is_variants)) {
    copy_model(catalog, file.path, run / copy);
  } else {
    for (const fs::path& part : files_under(file.path)) {
      const fs::path target = run / folder / part.lexically_relative(file.path.parent_path());
      fs::create_directories(target.parent_path());
      write_atomically(target, read_file(part));
    }
  }
  Json entry{{"source", file.text}, {"copy", copy.string()}, {"crc32", Json::object()}};
  if (file.path == file.text && fs::is_regular_file(file.path)) {
    entry["source_crc32"] = checksum_of(file.path);
  }
  for (const fs::path& part : files_under(run / folder)) {
    File(part, O_RDONLY).sync();
    entry["crc32"][part.lexically_relative(run).string()] = checksum_of(part);
  }
  return entry;
}

}  // namespace

void store_run_files(const RunConfig& config, const fs::path& run) {
  Json index = read_index(run);
  std::set<std::string> stored;
  for (const Json& entry : index) stored.insert(entry.at("source").get<std::string>());
  const size_t before = index.size();
  for (const NamedFile& file : config.named_files()) {
    if (file.field.front() != "task" || !stored.insert(file.text).second) continue;
    index.push_back(store_source(config.catalog(), file, fs::absolute(run), index.size()));
  }
  if (index.size() > before) write_atomically(run / kFilesIndex, pretty(index));
}

FileCopies open_run_files(const fs::path& run) {
  FileCopies copies;
  for (const Json& entry : read_index(run)) {
    const std::string source = entry.at("source");
    for (const auto& [name, checksum] : entry.at("crc32").items()) {
      const bool exists = fs::is_regular_file(run / name);
      if (exists && checksum == checksum_of(run / name)) continue;
      throw bad_input(
          "{}, which the run copied for {}, {}; restore it, or delete {} to use the original files",
          (run / name).string(), source, exists ? "does not match its checksum" : "is missing",
          (run / kFilesIndex).string());
    }
    std::error_code unreadable;
    if (entry.contains("source_crc32") && fs::is_regular_file(source, unreadable) &&
        entry.at("source_crc32") != checksum_of(source)) {
      warn(fmt::format("{} has changed since the run began; the run uses its own copy", source));
    }
    copies[source] = fs::absolute(run / entry.at("copy").get<std::string>());
  }
  return copies;
}

Archive pack_run_files(const fs::path& run) {
  Archive files;
  if (!fs::exists(run / kFilesIndex)) return files;
  for (const fs::path& file : files_under(run / kFilesFolder)) {
    files.put_text(file.lexically_relative(run), read_file(file));
  }
  return files;
}

void unpack_run_files(const Archive& files, const fs::path& run) {
  for (const auto& [name, file] : files.tensors) {
    fs::create_directories((run / name).parent_path());
    write_atomically(run / name, file.bytes);
  }
}

}  // namespace tandem
