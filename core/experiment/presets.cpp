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
  static constexpr int kMaxBases = 256;

  const Catalog& catalog;
  const std::vector<Layer>& files;
  const std::string& algorithm;
  const sdk::Texts names = preset_names(files);
  std::vector<Layer> layers{};
  int bases = 0;

  bool is_preset(const std::string& base) const {
    return std::count(names.begin(), names.end(), base) != 0;
  }

  // The presets that any of the task's files has this one start from.
  sdk::Texts shared_bases(const std::string& name) const {
    sdk::Texts found;
    for (const Layer& file : files) {
      Config config({file.origin, file.folder, file.values});
      for (const std::string& base :
           config.root().section("presets").section(name).texts("from", sdk::Texts{})) {
        if (is_preset(base) && std::count(found.begin(), found.end(), base) == 0)
          found.push_back(base);
      }
    }
    return found;
  }

  // The preset at `path` in a task's file, or a file that is one preset, after its bases.
  void append(const Layer& file, const KeyPath& path) {
    Config config({file.origin, file.folder, file.values});
    add_plugin_folders(catalog, config);
    const Section preset =
        path.empty() ? config.root() : config.root().section(path[0]).section(path[1]);
    KeyPath field = path;
    field.emplace_back("from");
    const sdk::Texts inherited = path.empty() ? sdk::Texts{} : shared_bases(path[1]);
    for (const std::string& base : preset.texts("from", inherited)) {
      if (++bases > kMaxBases) {
        preset.reject(
            "from",
            fmt::format("leads in a circle, or to more than {} presets; remove one", kMaxBases));
      }
      if (!path.empty() && is_preset(base)) {
        append(file, {path[0], base});
        continue;
      }
      if (!fs::path(base).has_extension()) {
        preset.reject("from", unknown_name("preset", base, path.empty() ? sdk::Texts{} : names));
      }
      const fs::path other = existing_file(config.locate(field), config.resolve_path(field, base));
      append({other, other.parent_path(), read_json_object(other)}, {});
    }
    for (const std::string& key : keys_for(catalog, preset, algorithm)) {
      field.back() = key;
      // From the file's own values, since merging drops the nulls that remove terms.
      const Json* written = &file.values;
      for (const std::string& step : field) written = &written->at(step);
      layers.push_back({file.origin, file.folder, *written, {}, field});
    }
  }
};

}  // namespace

std::vector<Layer> with_preset(const Catalog& catalog, const std::vector<Layer>& files,
                               const std::string& name, const std::string& algorithm) {
  PresetReader reader{catalog, files, algorithm};
  for (const Layer& file : files) {
    reader.layers.emplace_back(file).values.erase("presets");
    reader.append(file, {"presets", name});
  }
  return std::move(reader.layers);
}

sdk::Texts preset_names(const std::vector<Layer>& files) {
  sdk::Texts names;
  for (const Layer& file : files) {
    Config config({file.origin, file.folder, file.values});
    const sdk::Texts own = config.root().section("presets").keys();
    names.insert(names.end(), own.begin(), own.end());
  }
  names.insert(names.end(), {"default", "reference"});
  return names;
}

void add_plugin_folders(const Catalog& catalog, Config& config) {
  for (const PluginManifest& plugin : catalog.plugins()) {
    if (plugin.problem.empty()) config.add_plugin_folder(plugin.name, plugin.path.parent_path());
  }
}

}  // namespace tandem
