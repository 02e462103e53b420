#include "experiment/task_files.hpp"

#include <algorithm>

#include "env/term_choice.hpp"
#include "env/term_options.hpp"
#include "experiment/presets.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"
#include "pipeline/learner.hpp"

namespace tandem {
namespace {

constexpr const char* kDefaultTask = "go2_joystick_flat";
constexpr size_t kMaxFromDepth = 16;

bool is_path(const fs::path& name) { return name.has_parent_path() || name.has_extension(); }

// The task file that the section's "from" names: a path, or an installed task.
Layer read_task_file(const Catalog& catalog, const Section& section) {
  const std::string name = section.text("from", kDefaultTask);
  const fs::path file = is_path(name) ? fs::path(section.path("from", sdk::kRequired))
                                      : catalog.select("task", name, section, "from").offer->file;
  Json values = read_json_object(file);
  if (!values.contains("name")) values["name"] = file.stem().string();
  return {file, file.parent_path(), std::move(values), {"task"}};
}

// The layers of the file's "from" bases, then its own. `depth` counts the files derived from it.
std::vector<Layer> with_bases(const Catalog& catalog, Layer task, size_t depth) {
  Config file({task.origin, task.folder, task.values});
  const auto bases_of = [&](const Section& section) {
    check_from_depth(section, depth);
    return with_bases(catalog, read_task_file(catalog, section), depth + 1);
  };
  std::vector<Layer> layers;
  const Section robot = file.root().section("robot");
  if (file.root().has("from")) {
    if (robot.has("from"))
      robot.reject("from", "the whole task has a \"from\" already; remove one");
    layers = bases_of(file.root());
    task.values.erase("from");
  } else if (robot.has("from")) {
    layers = bases_of(robot);
    for (Layer& base : layers)
      base.values = nest({"robot"}, base.values.value("robot", Json::object()));
    task.values["robot"].erase("from");
  }
  layers.push_back(std::move(task));
  return layers;
}

// Adds to `removals` a null for each setting of an entry's old term, if `entry` replaces that.
void find_replaced(const Catalog& catalog, const Json& entry, const KeyPath& path,
                   const Config& config, Json& removals) {
  const Json* before = config.find(path);
  if (before == nullptr || !before->is_object()) return;
  const std::string kind = path[1] == "scores" ? "reward" : path[1].substr(0, path[1].size() - 1);
  const std::string old_term = chosen_term(catalog, kind, before, path.back());
  const std::string new_term = chosen_term(catalog, kind, &entry, old_term);
  if (old_term == new_term || !(is_user_term(old_term) || is_user_term(new_term))) return;
  const Json kept = common_settings(path[1]);
  for (const auto& [setting, value] : before->items()) {
    if (!kept.contains(setting)) removals.update(nest(path, nest({setting}, nullptr)), true);
  }
}

}  // namespace

void check_from_depth(const Section& section, size_t depth) {
  if (depth + 1 < kMaxFromDepth) return;
  section.reject(
      "from", fmt::format("leads in a circle, or through more than {} files; remove one \"from\"",
                          kMaxFromDepth));
}

void add_replacing_terms(const Catalog& catalog, const Layer& layer, Config& config) {
  const Json values = nest(layer.mount, layer.values);
  Json removals = Json::object();
  const auto search = [&](const Json& list, KeyPath path) {
    path.emplace_back();
    for (const auto& [label, entry] : list.items()) {
      path.back() = label;
      find_replaced(catalog, entry, path, config, removals);
    }
  };
  const Json task = values.value("task", Json());
  for (const auto& [key, list] : task.items()) {
    if (key == "rewards" || key == "scores" || key == "terminations") search(list, {"task", key});
    if (key != "observations") continue;
    for (const auto& [group, terms] : list.items()) search(terms, {"task", key, group});
  }
  if (!removals.empty()) config.add({layer.origin, layer.folder, removals});
  config.add(layer);
}

bool is_whole_task(const Json& task) {
  const auto has = [&](const char* key) {
    return task.contains("robot") && task.at("robot").contains(key) &&
           !task.at("robot").at(key).is_null();
  };
  return has("model") && has("joints");
}

TaskLayers read_task_layers(const Catalog& catalog, Config& chosen) {
  const Section task = chosen.root().section("task");
  // A complete task in a manifest already has its preset applied.
  if (!task.has("from") && task.has("robot") && is_whole_task(*chosen.find({"task"}))) {
    return {chosen.root().text("preset", "default"), {}};
  }
  const std::vector<Layer> files = with_bases(catalog, read_task_file(catalog, task), 0);
  const std::string preset = chosen.root().text("preset", "default", preset_names(files));
  const std::string algorithm =
      chosen.root().section("algorithm").text("plugin", kDefaultAlgorithm);
  return {preset, with_preset(catalog, files, preset, algorithm),
          !is_path(task.text("from", kDefaultTask))};
}

Json policy_interface(const Json& stored, const Json& task) {
  const auto at = [](const Json& source, const char* field) {
    const Json::json_pointer path(field);
    return source.contains(path) ? source.at(path) : Json();
  };
  Json kept;
  if (at(stored, "/name") == at(task, "/name") ||
      at(stored, "/robot/joints") != at(task, "/robot/joints")) {
    return kept;
  }
  if (const Json scale = at(stored, "/action/scale");
      !scale.is_null() && at(stored, "/action/term") == at(task, "/action/term")) {
    kept["action"]["scale"] = scale;
  }
  const Json then = at(stored, "/observations/actor");
  const Json now = at(task, "/observations/actor");
  for (const auto& [label, entry] : then.items()) {
    if (!now.contains(label) || !entry.contains("term") || !now.at(label).is_object() ||
        entry.at("term") != now.at(label).value("term", Json(label))) {
      continue;
    }
    Json& copy = kept["observations"]["actor"][label] = entry;
    for (const char* key : {"noise", "delay_seconds"}) copy.erase(key);
  }
  return kept;
}

}  // namespace tandem
