#include "host/config.hpp"

#include <fmt/ranges.h>

#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// The length of the longest prefix of `path` in `json`, and the node that it reaches.
std::pair<size_t, const Json*> descend(const Json& json, const KeyPath& path) {
  const Json* node = &json;
  size_t depth = 0;
  while (depth < path.size() && node->contains(path[depth])) node = &node->at(path[depth++]);
  return {depth, node};
}

}  // namespace

Json nest(const KeyPath& path, Json value) {
  for (auto key = path.rbegin(); key != path.rend(); ++key) {
    Json outer = Json::object();
    outer[*key] = std::move(value);
    value = std::move(outer);
  }
  return value;
}

std::string existing_file(const std::string& origin, const std::string& path) {
  Config argument({origin, "", nest({"file"}, path)});
  return argument.root().path("file", sdk::kRequired);
}

void Config::add(Layer layer) {
  layer.values = nest(layer.mount, std::move(layer.values));
  merged_.merge_patch(layer.values);
  layers_.push_back(std::move(layer));
}

void Config::add_plugin_folder(const std::string& name, const fs::path& folder) {
  plugin_folders_.emplace(name, folder);
}

const Json* Config::find(const KeyPath& path) const {
  const auto [depth, node] = descend(merged_, path);
  return depth == path.size() ? node : nullptr;
}

std::vector<const Json*> Config::layered(const KeyPath& path) const {
  std::vector<const Json*> values;
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    const auto [depth, node] = descend(layer->values, path);
    if (node->is_null() || (depth < path.size() && !node->is_object())) break;
    if (depth == path.size()) values.push_back(node);
  }
  return values;
}

Json& Config::record(const KeyPath& path) {
  Json* node = &resolved_;
  for (const std::string& key : path) node = &(*node)[key];
  return *node;
}

std::vector<std::string> Config::unmatched_nulls(const KeyPath& path) const {
  std::map<std::string, bool> has_value;
  for (const Layer& layer : layers_) {
    const auto [depth, node] = descend(layer.values, path);
    if (depth < path.size() || !node->is_object()) continue;
    for (const auto& [key, value] : node->items()) has_value[key] |= !value.is_null();
  }
  std::vector<std::string> keys;
  for (const auto& [key, given] : has_value) {
    if (!given) keys.push_back(key);
  }
  return keys;
}

const Layer* Config::source(const KeyPath& path) const {
  const Layer* best = nullptr;
  size_t best_depth = 0;
  for (const Layer& layer : layers_) {
    const size_t depth = descend(layer.values, path).first;
    if (depth >= best_depth && depth >= layer.mount.size()) {
      best = &layer;
      best_depth = depth;
    }
  }
  // A key that no layer has is blamed on a file only if that is the sole source.
  const bool is_sole_file = layers_.size() == 1 && !layers_[0].folder.empty();
  return best_depth > 0 || is_sole_file ? best : nullptr;
}

std::string Config::locate(const KeyPath& path) const {
  const Layer* layer = source(path);
  if (layer == nullptr) return fmt::format("{}", fmt::join(path, "."));
  KeyPath field = layer->field_prefix;
  field.insert(field.end(), path.begin() + std::ssize(layer->mount), path.end());
  if (field.empty()) return layer->origin;
  return fmt::format("{}: {}", layer->origin, fmt::join(field, "."));
}

bool Config::has_copy(const KeyPath& path, const std::string& text) const {
  const Layer* layer = source(path);
  return layer != nullptr && layer->copies.contains(text);
}

fs::path Config::resolve_path(const KeyPath& path, const std::string& text) const {
  if (has_copy(path, text)) return source(path)->copies.at(text);
  if (!text.starts_with(kPluginScheme)) {
    const Layer* layer = source(path);
    return fs::absolute((layer != nullptr ? layer->folder : "") / text);
  }
  const fs::path within = text.substr(kPluginScheme.size());
  const std::string plugin = within.empty() ? "" : *within.begin();
  if (const auto found = plugin_folders_.find(plugin); found != plugin_folders_.end()) {
    return found->second / within.lexically_relative(plugin);
  }
  std::vector<std::string> names;
  for (const auto& [name, folder] : plugin_folders_) names.push_back(name);
  throw bad_input("{}: {}", locate(path), unknown_name("plugin", plugin, names));
}

}  // namespace tandem
