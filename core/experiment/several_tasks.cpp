#include "experiment/several_tasks.hpp"

#include <fmt/ranges.h>

#include <deque>
#include <set>

#include "experiment/changes.hpp"
#include "experiment/presets.hpp"
#include "experiment/task_files.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

const sdk::Texts kOwnKeys{"episode_seconds", "commands", "events",
                          "terminations",    "rewards",  "scores"};

// The part of a task that must be the same in all.
Json common_part(Json task) {
  for (const std::string& key : kOwnKeys) task.erase(key);
  for (const char* key :
       {"name", "description", "$schema", "format", "entities", "scene", "observations"}) {
    task.erase(key);
  }
  if (task.contains("robot")) task["robot"].erase("model");
  task.emplace("control_dt", 0.02);
  return task;
}

class Combination {
 public:
  Combination(const Catalog& catalog, const std::vector<PresetLayers>& tasks) {
    for (const PresetLayers& layers : tasks) {
      Config& config = configs_.emplace_back();
      add_plugin_folders(catalog, config);
      for (const Layer& layer : layers) add_replacing_terms(catalog, layer, config);
      const Section task = config.root().section("task");
      if (task.has("variants")) task.reject("variants", "a task among several may have none");
      names_.push_back(task.text("name", sdk::kRequired));
      if (std::count(names_.begin(), names_.end(), names_.back()) > 1) {
        task.reject("name", "another of the tasks has it too; rename one, or list it once");
      }
      models_.push_back(task.section("robot").path("model", sdk::kRequired));
      // These are indexed below, so they must be objects.
      task.section("entities");
      for (const std::string& group : task.section("observations").keys()) {
        task.section("observations").section(group);
        groups_.insert(group);
      }
      require_common_part(config);
    }
  }

  // Appends what a layer of the i-th task gives the whole, and what it gives its variant.
  void split(Layer layer, size_t i, std::vector<Layer>& layers) const {
    if (layer.mount.empty()) {
      Json task = layer.values.value("task", Json::object());
      layer.values.erase("task");
      if (i == 0) layers.push_back(layer);
      layer.values = std::move(task);
      layer.mount = {"task"};
      layer.field_prefix.emplace_back("task");
    }
    Json& shared = layer.values;
    Json own = Json::object();
    const auto move_key = [](Json& from, const std::string& key, Json& to) {
      if (!from.contains(key)) return;
      to[key] = from[key];
      from.erase(key);
    };
    for (const std::string& key : kOwnKeys) move_key(shared, key, own);
    if (!is_in_all({"task", "scene"})) move_key(shared, "scene", own);
    if (shared.contains("observations")) {
      own["observations"] = shared["observations"];
      keep_observations(own["observations"], false);
      keep_observations(shared["observations"], true);
    }
    const KeyPath mount{"task", "variants", names_[i]};
    layers.push_back({layer.origin, layer.folder, own, mount, layer.field_prefix});
    if (const Json::json_pointer model("/robot/model");
        models_[i] != models_[0] && shared.contains(model)) {
      KeyPath field = layer.field_prefix;
      field.emplace_back("robot");
      layers.push_back({layer.origin, layer.folder, nest({"model"}, shared[model]), mount, field});
    }
    if (i > 0)
      shared =
          shared.contains("entities") ? nest({"entities"}, shared["entities"]) : Json::object();
    layers.push_back(std::move(layer));
  }

  // The name, the groups that groups include, and the observation of the variant.
  Layer whole() const {
    Json observations{{"actor", {{"variant", Json::object()}}}};
    for (const std::string& group : groups_) {
      for (const Config& config : configs_) {
        for (const std::string& other : groups_) {
          if (other == group || config.find({"task", "observations", group, other}) == nullptr)
            continue;
          observations[group][other] = Json::object();
        }
      }
    }
    if (groups_.contains("critic") && !observations.contains(Json::json_pointer("/critic/actor"))) {
      // A task with no critic's terms of its own has the actor's.
      const bool all_have_one = std::all_of(configs_.begin(), configs_.end(), [](auto& config) {
        return config.find({"task", "observations", "critic"}) != nullptr;
      });
      observations["critic"][all_have_one ? "variant" : "actor"] = Json::object();
    }
    Json task{{"name", fmt::format("{}", fmt::join(names_, "+"))},
              {"description", ""},
              {"observations", observations}};
    return {"the list of tasks", "", task, {"task"}};
  }

 private:
  void require_common_part(const Config& config) const {
    const auto refuse = [&](const Config& other, const Change& change) {
      throw bad_input(
          "the tasks {} and {} differ in {}. One policy needs one robot and action; make it the "
          "same in both",
          other.find({"task", "name"})->get<std::string>(), names_.back(), change.text());
    };
    const Json& task = *config.find({"task"});
    for (const Config& other : configs_) {
      const Json& before = *other.find({"task"});
      for (const Change& change : find_changes(common_part(before), common_part(task))) {
        refuse(other, change);
      }
      const Json entities = task.value("entities", Json::object());
      for (const auto& [label, entity] : entities.items()) {
        const Json* known = other.find({"task", "entities", label});
        if (known != nullptr && *known != entity)
          refuse(other, {"entities." + label, *known, entity});
      }
    }
  }

  // Whether all the tasks have the same value there.
  bool is_in_all(const KeyPath& path) const {
    const Json* first = configs_.front().find(path);
    return std::all_of(configs_.begin(), configs_.end(), [&](const Config& config) {
      const Json* own = config.find(path);
      return first != nullptr && own != nullptr &&
             find_changes(nest({""}, *first), nest({""}, *own)).empty();
    });
  }

  // Keeps the entries that all tasks share, or else the others.
  void keep_observations(Json& observations, bool shared) const {
    for (const auto& [group, entries] : observations.items()) {
      const Json all = entries;
      for (const auto& [label, entry] : all.items()) {
        const bool includes_group = label != group && groups_.contains(label);
        if (includes_group || is_in_all({"task", "observations", group, label}) != shared) {
          entries.erase(label);
        }
      }
    }
  }

  std::deque<Config> configs_;
  sdk::Texts names_, models_;
  std::set<std::string> groups_;
};

}  // namespace

std::vector<Layer> combine_tasks(const Catalog& catalog, const std::vector<PresetLayers>& tasks) {
  const Combination combination(catalog, tasks);
  std::vector<Layer> layers;
  for (size_t i = 0; i < tasks.size(); ++i) {
    for (const Layer& layer : tasks[i]) combination.split(layer, i, layers);
  }
  layers.push_back(combination.whole());
  return layers;
}

}  // namespace tandem
