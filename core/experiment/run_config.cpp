#include "experiment/run_config.hpp"

#include <algorithm>
#include <sstream>

#include "experiment/run_files.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"
#include "pipeline/learner.hpp"

namespace tandem {
namespace {

constexpr const char* kDefaultTask = "go2_joystick_flat";

KeyPath split_field(const std::string& origin, const std::string& field) {
  KeyPath path;
  std::istringstream keys(field + ".");
  for (std::string key; std::getline(keys, key, '.');) path.push_back(key);
  if (std::count(path.begin(), path.end(), "") != 0 || path.size() > kMostJsonDepth) {
    throw bad_input("{}: \"{:.80}\" is no field; write one such as algorithm.gamma", origin, field);
  }
  return path;
}

Json value_at(const Json& values, const char* section, const char* key) {
  const bool present = values.contains(section) && values.at(section).contains(key);
  return present ? values.at(section).at(key) : Json();
}

// Rather than changes to a task that lies elsewhere.
bool is_whole_task(const Json& task) {
  return !value_at(task, "robot", "model").is_null() &&
         !value_at(task, "robot", "joints").is_null();
}

// A flag that picks another task or plugin leaves behind the manifest's settings for the old one.
void drop_replaced_sections(Json& manifest, const Json& flag) {
  for (const auto& [section, key] : {std::pair{"task", "from"},
                                     {"physics", "plugin"},
                                     {"accelerator", "plugin"},
                                     {"algorithm", "plugin"}}) {
    const Json before = value_at(manifest, section, key);
    const Json after = value_at(flag, section, key);
    const bool is_inline = manifest.contains(section) && is_whole_task(manifest.at(section));
    const bool differs = before.is_string() && !equal_ignoring_case(before.dump(), after.dump());
    if (after.is_string() && (is_inline || differs)) manifest.erase(section);
  }
}

// Clips that ABI 1.0's release trained on were not checked, and their runs must still open.
void migrate_recorded(Json& manifest) {
  if (value_at(manifest, "versions", "abi") != "1.0") return;
  if (!value_at(manifest, "task", "commands").is_object()) return;
  for (Json& command : manifest["task"]["commands"]) {
    if (command.is_object() && command.value("term", Json()) == "motion") {
      command.emplace("strict", false);
    }
  }
}

}  // namespace

Layer read_manifest(const fs::path& path) {
  Layer layer{path, fs::absolute(path).parent_path(), read_json_object(path)};
  migrate_recorded(layer.values);
  if (path.filename() == "manifest.json" && layer.values.contains("versions")) {
    layer.copies = open_run_files(layer.folder);
  }
  return layer;
}

std::vector<Layer> user_layers(const Request& request) {
  std::vector<Layer> layers;
  if (request.recorded) layers.push_back(*request.recorded);
  if (request.manifest) layers.push_back(read_manifest(*request.manifest));
  const size_t manifests = layers.size();
  layers.insert(layers.end(), request.flags.begin(), request.flags.end());
  for (size_t i = 0; i < layers.size(); ++i) {
    Json& values = layers[i].values;
    if (values.contains("task") && values["task"].is_string()) {
      values["task"] = nest({"from"}, values["task"]);
    }
    for (size_t earlier = 0; earlier < std::min(i, manifests); ++earlier) {
      drop_replaced_sections(layers[earlier].values, values);
    }
  }
  return layers;
}

bool names_task(const Config& chosen) {
  const Json* task = chosen.find({"task"});
  return task != nullptr && (task->contains("from") || is_whole_task(*task));
}

void Request::set(const std::string& origin, const std::string& field, const std::string& value) {
  const bool is_json = Json::accept(value) || value.starts_with('{') || value.starts_with('[');
  flags.push_back(
      {origin, "",
       nest(split_field(origin, field), is_json ? parse_json(value, origin) : Json(value))});
}

void Request::set_text(const std::string& origin, const std::string& field,
                       const std::string& text) {
  flags.push_back({origin, "", nest(split_field(origin, field), text)});
}

void Request::assign(const std::string& assignment, const std::string& origin) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw bad_input("{} {:.80}: write FIELD=VALUE, such as algorithm.gamma=0.99", origin,
                    assignment);
  }
  set(origin, assignment.substr(0, equals), assignment.substr(equals + 1));
}

RunConfig::RunConfig(const Request& request) {
  // A first reading of the user's layers finds the files that go beneath them.
  const std::vector<Layer> layers = user_layers(request);
  Config chosen;
  for (const Layer& layer : layers) chosen.add(layer);
  chosen.root().check_format(kManifestFormat);
  if (chosen.root().has("robot")) {
    chosen.root().reject("robot", "this is a task file, not a run manifest; pass it with --task");
  }
  const sdk::Texts plugin_path = chosen.root().paths("plugin_path", sdk::Texts{});
  catalog_.emplace(plugin_path);
  for (const PluginManifest& plugin : catalog().plugins()) {
    if (plugin.problem.empty()) config_.add_plugin_folder(plugin.name, plugin.path.parent_path());
  }

  add_task(find_task(chosen).value_or(Layer{"", "", Json::object()}), chosen.root());
  for (const Layer& layer : layers) config_.add(layer);

  root().check_format(kManifestFormat);
  root().paths("plugin_path", sdk::Texts{});
  root().settle("preset", preset_);
  root().section("task").text("from", "");
}

std::optional<Layer> RunConfig::find_task(Config& chosen) const {
  const Section task = chosen.root().section("task");
  if (!task.has("from") && task.has("robot") && is_whole_task(*chosen.find({"task"}))) {
    return std::nullopt;
  }
  const std::string name = task.text("from", kDefaultTask);
  const fs::path as_path = name;
  const bool is_file = as_path.has_parent_path() || as_path.has_extension();
  const fs::path file = is_file ? fs::path(task.path("from", sdk::kRequired))
                                : catalog().select("task", name, task, "from").offer->file;
  Json values = read_json_object(file);
  if (!values.contains("name")) values["name"] = file.stem().string();
  return Layer{file, file.parent_path(), std::move(values), {"task"}};
}

void RunConfig::add_task(Layer task, const Section& chosen) {
  Config file({task.origin, task.folder, task.values});
  if (file.root().has("from")) {
    file.root().reject("from", "a task file stands alone; to vary a task, use a run manifest");
  }
  const Section presets = file.root().section("presets");
  sdk::Texts names = presets.keys();
  names.insert(names.end(), {"default", "reference"});
  // A whole task in a manifest has its preset applied already, whatever that was called.
  preset_ = chosen.text("preset", "default", task.values.empty() ? sdk::Texts{} : names);

  const Section choice = chosen.section("algorithm");
  const std::string algorithm = choice.text("plugin", kDefaultAlgorithm);
  // Taken as written: merging, as `file` has done, drops the nulls with which a preset removes
  // terms.
  const Json written = task.values.value("presets", Json());
  task.values.erase("presets");
  config_.add(task);
  const Section tunings = presets.section(preset_);
  for (const std::string& name : tunings.keys()) {
    const Section tuning = tunings.section(name);
    if (!equal_ignoring_case(name, algorithm)) {
      const std::vector<Provider> installed = catalog().providers("algorithm");
      const auto has_name = [&](const Provider& one) {
        return equal_ignoring_case(one.offer->name, name);
      };
      if (std::none_of(installed.begin(), installed.end(), has_name)) {
        warn(fmt::format("{}: no installed algorithm has this name",
                         file.locate({"presets", preset_, name})));
      }
      continue;
    }
    for (const char* key : {"plugin_path", "preset"}) {
      if (tuning.has(key)) tuning.reject(key, "belongs in the run manifest");
    }
    const KeyPath field{"presets", preset_, name};
    config_.add({task.origin, task.folder, written.at(preset_).at(name), {}, field});
  }
}

bool RunConfig::reads_copy(const KeyPath& path) const {
  const Json* text = given(path);
  return text != nullptr && text->is_string() && config_.has_copy(path, text->get<std::string>());
}

Json RunConfig::resolved() const {
  Json manifest = config_.resolved();
  manifest["task"].erase("from");
  return manifest;
}

}  // namespace tandem
