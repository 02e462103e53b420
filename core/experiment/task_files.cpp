#include "experiment/task_files.hpp"

#include <algorithm>

#include "env/term_choice.hpp"
#include "env/term_options.hpp"
#include "env/variants.hpp"
#include "experiment/presets.hpp"
#include "experiment/several_tasks.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"
#include "pipeline/learner.hpp"

namespace tandem {
namespace {

constexpr const char* kDefaultTask = "go2_joystick_flat";
constexpr size_t kMaxFromDepth = 16;

bool is_path(const fs::path& name) { return name.has_parent_path() || name.has_extension(); }

// A task's file, after those that it is derived from. Before them all may stand several tasks.
struct TaskFiles {
  std::vector<std::vector<Layer>> several;
  std::vector<Layer> files;
};

TaskFiles read_bases(const Catalog& catalog, const Section& section, size_t depth);

// `depth` counts the files derived from this one.
TaskFiles read_task_file(const Catalog& catalog, const fs::path& file, size_t depth) {
  Layer task{file, file.parent_path(), read_json_object(file), {"task"}};
  if (!task.values.contains("name")) task.values["name"] = file.stem().string();
  Config config({task.origin, task.folder, task.values});
  add_plugin_folders(catalog, config);
  const auto bases_of = [&](const Section& section) {
    check_from_depth(section, depth);
    return read_bases(catalog, section, depth + 1);
  };
  TaskFiles found;
  const Section robot = config.root().section("robot");
  if (config.root().has("from")) {
    if (robot.has("from"))
      robot.reject("from", "the whole task has a \"from\" already; remove one");
    found = bases_of(config.root());
    task.values.erase("from");
  } else if (robot.has("from")) {
    found = bases_of(robot);
    if (!found.several.empty()) robot.reject("from", "leads to several tasks; name one");
    for (Layer& base : found.files)
      base.values = nest({"robot"}, base.values.value("robot", Json::object()));
    task.values["robot"].erase("from");
  }
  found.files.push_back(std::move(task));
  return found;
}

// The tasks that the section's "from" names: each a path, or an installed task.
TaskFiles read_bases(const Catalog& catalog, const Section& section, size_t depth) {
  const sdk::Texts names = section.texts("from", sdk::Texts{kDefaultTask});
  if (names.empty() || names.size() > Variants::kMost) {
    section.reject("from", fmt::format("list 1 to {} tasks", Variants::kMost));
  }
  TaskFiles found;
  for (const std::string& name : names) {
    const fs::path file = is_path(name) ? fs::path(section.existing_path("from", name))
                                        : catalog.select("task", name, section, "from").offer->file;
    TaskFiles one = read_task_file(catalog, file, depth);
    if (names.size() == 1) return one;
    if (!one.several.empty()) {
      section.reject("from", fmt::format("{} is several tasks itself; list those here", name));
    }
    found.several.push_back(std::move(one.files));
  }
  return found;
}

// A preset that one of several tasks lacks would leave that one as it is, unnoticed.
sdk::Texts common_presets(const TaskFiles& task) {
  sdk::Texts names = preset_names(task.files);
  if (task.several.empty()) return names;
  for (const std::string& name : preset_names(task.several.front())) {
    const auto has_it = [&](const std::vector<Layer>& files) {
      const sdk::Texts own = preset_names(files);
      return std::count(own.begin(), own.end(), name) != 0;
    };
    if (std::all_of(task.several.begin(), task.several.end(), has_it)) names.push_back(name);
  }
  return names;
}

// Adds to `removals` a null for each setting of an entry's old term, if `entry` replaces that.
void find_replaced(const Catalog& catalog, const std::string& list, const Json& entry,
                   const KeyPath& path, const Config& config, Json& removals) {
  const Json* before = config.find(path);
  if (before == nullptr || !before->is_object()) return;
  const std::string kind = list == "scores" ? "reward" : list.substr(0, list.size() - 1);
  const std::string old_term = chosen_term(catalog, kind, before, path.back());
  const std::string new_term = chosen_term(catalog, kind, &entry, old_term);
  if (old_term == new_term || !(is_user_term(old_term) || is_user_term(new_term))) return;
  const Json kept = common_settings(list);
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
  const auto search = [&](const std::string& list, const Json& entries, KeyPath path) {
    path.emplace_back();
    for (const auto& [label, entry] : entries.items()) {
      path.back() = label;
      find_replaced(catalog, list, entry, path, config, removals);
    }
  };
  const auto search_lists = [&](const Json& lists, KeyPath path) {
    path.emplace_back();
    for (const auto& [key, entries] : lists.items()) {
      path.back() = key;
      if (key == "commands" || key == "rewards" || key == "scores" || key == "terminations") {
        search(key, entries, path);
      }
      if (key != "observations") continue;
      for (const auto& [group, terms] : entries.items()) {
        KeyPath of_group = path;
        of_group.push_back(group);
        search(key, terms, of_group);
      }
    }
  };
  const Json task = values.value("task", Json());
  search_lists(task, {"task"});
  const Json variants = task.contains("variants") ? task["variants"] : Json();
  for (const auto& [name, lists] : variants.items())
    search_lists(lists, {"task", "variants", name});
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
  const TaskFiles found = read_bases(catalog, task, 0);
  const std::string preset = chosen.root().text("preset", "default", common_presets(found));
  const std::string algorithm =
      chosen.root().section("algorithm").text("plugin", kDefaultAlgorithm);
  std::vector<PresetLayers> several;
  for (const std::vector<Layer>& files : found.several) {
    several.push_back(with_preset(catalog, files, preset, algorithm));
  }
  std::vector<Layer> layers =
      several.empty() ? std::vector<Layer>{} : combine_tasks(catalog, several);
  for (Layer& layer : with_preset(catalog, found.files, preset, algorithm)) {
    layers.push_back(std::move(layer));
  }
  const sdk::Texts names = task.texts("from", sdk::Texts{kDefaultTask});
  return {preset, layers, names.size() == 1 && !is_path(names.front())};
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
