// Settings from several files and flags, merged, with each error traced to the one that caused it.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/json.hpp"
#include "host/section.hpp"

namespace tandem {

// Maps a path, as settings write it, to the copy to read instead.
using FileCopies = std::map<std::string, std::filesystem::path>;

// A setting that names a file or folder.
struct NamedFile {
  KeyPath field;
  std::string text;            // as the manifest records it
  std::filesystem::path path;  // that was read
};

// One source of settings.
struct Layer {
  std::string origin;            // a file or a flag, for messages
  std::filesystem::path folder;  // that its paths are relative to
  Json values;
  KeyPath mount{};         // where `values` go in the merged settings
  KeyPath field_prefix{};  // where `values` stand in the origin
  FileCopies copies{};
};

class Config {
 public:
  Config() = default;
  explicit Config(Layer layer) { add(std::move(layer)); }
  explicit Config(std::span<const Layer> layers) {
    for (const Layer& layer : layers) add(layer);
  }
  Config(const Config&) = delete;
  Config& operator=(const Config&) = delete;

  // Later layers win. Objects merge key by key, and null removes a key.
  void add(Layer layer);
  // Makes paths of the form plugin://NAME/FILE resolve under `folder`.
  void add_plugin_folder(const std::string& name, const std::filesystem::path& folder);

  Section root() { return {*this, {}}; }
  // Every setting that was read, defaults included.
  const Json& resolved() const { return resolved_; }

  // The merged value, or null if there is none.
  const Json* find(const KeyPath& path) const;
  // The values that layers give `path`, from the last layer back to one that removes it.
  std::vector<const Json*> layered(const KeyPath& path) const;
  // The resolved value, made if need be. Unread keys have none.
  Json& record(const KeyPath& path);
  // Keys under `path` that a layer sets to null, though none gives them a value.
  std::vector<std::string> unmatched_nulls(const KeyPath& path) const;
  // As in "run.json: algorithm.gamma".
  std::string locate(const KeyPath& path) const;
  // The file that `text`, given at `path`, refers to.
  std::filesystem::path resolve_path(const KeyPath& path, const std::string& text) const;
  // Whether that is a copy.
  bool has_copy(const KeyPath& path, const std::string& text) const;
  void add_named_file(NamedFile file) { named_files_.push_back(std::move(file)); }
  const std::vector<NamedFile>& named_files() const { return named_files_; }

 private:
  // The last layer that contains the longest prefix of `path`.
  const Layer* source(const KeyPath& path) const;

  std::vector<Layer> layers_;
  std::map<std::string, std::filesystem::path> plugin_folders_;
  std::vector<NamedFile> named_files_;
  Json merged_ = Json::object();
  Json resolved_ = Json::object();
};

inline constexpr std::string_view kPluginScheme = "plugin://";

// The absolute path of a file that a flag or an argument, `origin`, names.
std::string existing_file(const std::string& origin, const std::string& path);

// `value` under the keys of `path`.
Json nest(const KeyPath& path, Json value);

}  // namespace tandem
