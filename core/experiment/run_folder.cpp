#include "experiment/run_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kCheckpoints = "checkpoints";
constexpr const char* kExtension = ".ckpt";
constexpr const char* kKeptPrefix = "iteration_";

bool is_plain(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
}

Checkpoint read(const fs::path& file) { return decode_checkpoint(read_file(file), file); }

}  // namespace

void make_folders(const fs::path& path, const char* flag) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return;
  throw Error(error == std::errc::no_space_on_device ? TANDEM_FAILED : TANDEM_BAD_INPUT,
              fmt::format("cannot make the folder {}: {}; choose another {}", path.string(),
                          error.message(), flag));
}

std::string shell_quote(const std::string& text) {
  const auto is_safe = [](char letter) {
    return is_plain(letter) || letter == '/' || letter == '.';
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_safe)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

RunFolder RunFolder::create(const fs::path& path) {
  make_folders(path, "--out");
  RunFolder folder(path);
  folder.lock();
  if (!fs::is_empty(path)) {
    throw bad_input("{} already holds files; choose another --out, or continue with --resume {}",
                    path.string(), shell_quote(path));
  }
  return folder;
}

RunFolder RunFolder::create_under(const fs::path& parent, const std::string& name) {
  std::string stem = name.substr(0, 100);
  std::replace_if(stem.begin(), stem.end(), std::not_fn(is_plain), '_');
  stem += fmt::format("_{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
  make_folders(parent, "--out");
  fs::path path = parent / stem;
  for (int suffix = 2; !fs::create_directory(path); ++suffix) {
    path = parent / fmt::format("{}_{}", stem, suffix);
  }
  return create(path);
}

RunFolder RunFolder::open(const fs::path& path) {
  const bool is_checkpoint = path.extension() == kExtension && !fs::is_directory(path);
  RunFolder folder(is_checkpoint ? (path.parent_path() / "..").lexically_normal() : path);
  if (is_checkpoint) folder.chosen_checkpoint_ = path;
  if (!fs::is_regular_file(folder.manifest())) {
    throw bad_input("{}: no run here, since {} is missing; give a folder that `tandem train` wrote",
                    path.string(), folder.manifest().string());
  }
  return folder;
}

void RunFolder::lock() {
  if (!lock_.emplace(path_, O_RDONLY).try_lock()) {
    throw bad_input("{} is being trained by another process; stop that one first", path_.string());
  }
}

std::map<int64_t, fs::path> RunFolder::checkpoints(std::string_view prefix) const {
  std::map<int64_t, fs::path> found;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(path_ / kCheckpoints, none_yet)) {
    std::string name = entry.path().filename();
    if (!name.starts_with(prefix)) continue;
    name.erase(0, prefix.size());
    int64_t iteration = 0;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), iteration);
    if (error == std::errc() && std::string_view(rest) == kExtension) found[iteration] = entry;
  }
  return found;
}

fs::path RunFolder::numbered_checkpoint(int64_t iteration) const {
  return path_ / kCheckpoints / fmt::format("{:09}{}", iteration, kExtension);
}

bool RunFolder::has_newer_checkpoint(int64_t iteration) const {
  const auto all = checkpoints();
  return !chosen_checkpoint_ && !all.empty() && all.rbegin()->first > iteration;
}

fs::path RunFolder::export_folder_for(int64_t iteration) const {
  int64_t newest = has_checkpoint() ? checkpoints().rbegin()->first : 0;
  if (const fs::path file = export_folder() / "policy.json"; fs::is_regular_file(file)) {
    const Json policy = Json::parse(read_file(file), nullptr, /*allow_exceptions=*/false);
    if (policy.contains("iteration") && policy["iteration"].is_number_integer()) {
      newest = std::max(newest, policy["iteration"].get<int64_t>());
    }
  }
  return iteration >= newest ? export_folder() : path_ / fmt::format("export_{}", iteration);
}

std::optional<fs::path> RunFolder::prefer_checkpoint(
    const std::function<bool(int64_t)>& is_acceptable) {
  const auto all = checkpoints();
  const auto found = std::find_if(all.rbegin(), all.rend(),
                                  [&](const auto& one) { return is_acceptable(one.first); });
  if (chosen_checkpoint_ || found == all.rbegin() || found == all.rend()) return std::nullopt;
  chosen_checkpoint_ = found->second;
  return all.rbegin()->second;
}

Checkpoint RunFolder::read_checkpoint(const std::string& command) const {
  const auto all = checkpoints();
  if (all.empty() && !chosen_checkpoint_) {
    throw bad_input("{} has no checkpoint; train again from {}", path_.string(),
                    manifest().string());
  }
  const fs::path file = chosen_checkpoint_ ? *chosen_checkpoint_ : all.rbegin()->second;
  try {
    return read(file);
  } catch (const Error& problem) {
    for (auto other = all.rbegin(); other != all.rend(); ++other) {
      if (other->second.filename() >= file.filename()) continue;
      try {
        read(other->second);
      } catch (const Error&) {
        continue;
      }
      throw bad_input("{}. The checkpoint of iteration {} is whole; use it with\n  {} {}",
                      problem.what(), other->first, command, shell_quote(other->second));
    }
    throw bad_input("{}. No earlier checkpoint is whole", problem.what());
  }
}

void RunFolder::write_checkpoint(const Checkpoint& checkpoint, int keep) const {
  fs::create_directory(path_ / kCheckpoints);
  remove_partial_files(path_ / kCheckpoints);
  write_atomically(numbered_checkpoint(checkpoint.progress.iteration),
                   encode_checkpoint(checkpoint));
  for (auto all = checkpoints(); std::ssize(all) > keep; all.erase(all.begin())) {
    fs::remove(all.begin()->second);
  }
}

std::string RunFolder::kept_name(int64_t iteration) {
  return fmt::format("{}{:09}", kKeptPrefix, iteration);
}

void RunFolder::keep_checkpoint(int64_t iteration, const std::string& name) const {
  write_atomically(path_ / kCheckpoints / (name + kExtension),
                   read_file(numbered_checkpoint(iteration)));
}

void RunFolder::mark_superseded_after(int64_t iteration) const {
  if (chosen_checkpoint_ && !fs::exists(numbered_checkpoint(iteration))) {
    write_atomically(numbered_checkpoint(iteration), read_file(*chosen_checkpoint_));
  }
  const auto supersede = [](const fs::path& file) {
    if (fs::exists(file)) fs::rename(file, fs::path(file) += ".superseded");
  };
  for (const char* prefix : {"", kKeptPrefix}) {
    for (const auto& [number, file] : checkpoints(prefix)) {
      if (number > iteration) supersede(file);
    }
  }
  if (fs::exists(best_record()) && read_json_object(best_record()).at("iteration") > iteration) {
    supersede(best_record().replace_extension(kExtension));
    supersede(best_record());
  }
}

}  // namespace tandem
