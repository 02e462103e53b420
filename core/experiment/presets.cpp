#include "experiment/presets.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// The keys of a preset that apply to `algorithm`: "*", then lists such as "ppo,appo", then its
// name.
sdk::Texts keys_for(const Catalog& catalog, const Section& preset, const std::string& algorithm) {
  const std::vector<Provider> installed = catalog.providers("algorithm");
  std::multimap<int, std::string> by_rank;
  for (const std::string& key : preset.keys()) {
    if (key == "from") continue;
    const Section tuning = preset.section(key);
    sdk::Texts names;
    boost::split(names, key, boost::is_any_of(","));
    bool applies = false;
    for (std::string& name : names) {
      boost::trim(name);
      const auto has_name = [&](const Provider& one) {
        return equal_ignoring_case(one.offer->name, name);
      };
      if (name == "*" || equal_ignoring_case(name, algorithm)) {
        applies = true;
      } else if (std::none_of(installed.begin(), installed.end(), has_name)) {
        preset.warn(key.c_str(), fmt::format("no installed algorithm has the name \"{}\"", name));
      }
    }
    if (!applies) continue;
    for (const char* setting : {"plugin_path", "preset"}) {
      if (tuning.has(setting)) tuning.reject(setting, "belongs in the run manifest");
    }
    by_rank.emplace(names.front() == "*" ? 0 : names.size() > 1 ? 1 : 2, key);
  }
  sdk::Texts keys;
  for (const auto& [rank, key] : by_rank) keys.push_back(key);
  return keys;
}

struct PresetReader {
  static constexpr int kMaxBases = 64;

  const Catalog& catalog;
  const std::string& algorithm;
  std::vector<Layer>& layers;
  int bases = 0;

  // The preset that stands at `path` in `file`, after those that it is "from".
  void append(const Layer& file, const KeyPath& path) {
    Config config({file.origin, file.folder, file.values});
    add_plugin_folders(catalog, config);
    const Section preset =
        path.empty() ? config.root() : config.root().section(path[0]).section(path[1]);
    const sdk::Texts siblings = path.empty() ? sdk::Texts{} : config.root().section(path[0]).keys();
    KeyPath field = path;
    field.emplace_back("from");
    for (const std::string& base : preset.texts("from", sdk::Texts{})) {
      if (++bases > kMaxBases) {
        preset.reject(
            "from",
            fmt::format("leads in a circle, or to more than {} presets; remove one", kMaxBases));
      }
      if (std::count(siblings.begin(), siblings.end(), base) != 0) {
        append(file, {path[0], base});
        continue;
      }
      if (!fs::path(base).has_extension())
        preset.reject("from", unknown_name("preset", base, siblings));
      const fs::path other = existing_file(config.locate(field), config.resolve_path(field, base));
      append({other, other.parent_path(), read_json_object(other)}, {});
    }
    for (const std::string& key : keys_for(catalog, preset, algorithm)) {
      field.back() = key;
      // From the file's own values, since merging drops the nulls with which a preset removes
      // terms.
      const Json* written = &file.values;
      for (const std::string& step : field) written = &written->at(step);
      layers.push_back({file.origin, file.folder, *written, {}, field});
    }
  }
};

}  // namespace

void append_preset(const Catalog& catalog, const Layer& task_file, const std::string& name,
                   const std::string& algorithm, std::vector<Layer>& layers) {
  PresetReader{catalog, algorithm, layers}.append(task_file, {"presets", name});
}

void add_plugin_folders(const Catalog& catalog, Config& config) {
  for (const PluginManifest& plugin : catalog.plugins()) {
    if (plugin.problem.empty()) config.add_plugin_folder(plugin.name, plugin.path.parent_path());
  }
}

}  // namespace tandem
