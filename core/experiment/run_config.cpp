#include "experiment/run_config.hpp"

#include <algorithm>
#include <sstream>

#include "experiment/presets.hpp"
#include "experiment/run_files.hpp"
#include "experiment/task_files.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

KeyPath split_field(const std::string& origin, const std::string& field) {
  KeyPath path;
  std::istringstream keys(field + ".");
  for (std::string key; std::getline(keys, key, '.');) path.push_back(key);
  if (std::count(path.begin(), path.end(), "") != 0 || path.size() > kMaxJsonDepth) {
    throw bad_input("{}: \"{:.80}\" is no field; write one such as algorithm.gamma", origin, field);
  }
  return path;
}

Json value_at(const Json& values, const char* section, const char* key) {
  const bool present = values.contains(section) && values.at(section).contains(key);
  return present ? values.at(section).at(key) : Json();
}

// A flag that selects another task or plugin discards the manifest's settings for the old one.
void drop_replaced_sections(Json& manifest, const Json& flag) {
  for (const auto& [section, key] : {std::pair{"task", "from"},
                                     {"physics", "plugin"},
                                     {"accelerator", "plugin"},
                                     {"algorithm", "plugin"}}) {
    const Json before = value_at(manifest, section, key);
    const Json after = value_at(flag, section, key);
    const bool is_inline = manifest.contains(section) && is_whole_task(manifest.at(section));
    const bool differs = !before.is_null() && !equal_ignoring_case(before.dump(), after.dump());
    if (!(after.is_string() || after.is_array()) || !(is_inline || differs)) continue;
    manifest.erase(section);
    if (std::string_view(section) == "algorithm") manifest.erase("teacher");
  }
}

// The ABI 1.0 release did not validate motion clips, so its runs load with "strict" off.
void migrate_recorded(Json& manifest) {
  if (value_at(manifest, "versions", "abi") != "1.0") return;
  if (!value_at(manifest, "task", "commands").is_object()) return;
  for (Json& command : manifest["task"]["commands"]) {
    if (command.is_object() && command.value("term", Json()) == "motion") {
      command.emplace("strict", false);
    }
  }
}

// A run records absolute folders outside itself. Any other would let a run folder bring a library.
void refuse_own_plugins(const Layer& layer) {
  Config manifest(layer);
  const std::string run = fs::weakly_canonical(layer.folder) / "";
  for (const std::string& folder : manifest.root().texts("plugin_path", sdk::Texts{})) {
    const std::string found = fs::weakly_canonical(layer.folder / folder) / "";
    if (fs::path(folder).is_absolute() && !found.starts_with(run)) continue;
    manifest.root().reject(
        "plugin_path",
        "is relative or lies within the run folder, and opening a run never runs its code; if "
        "you trust it, remove this key and set TANDEM_PLUGIN_PATH");
  }
}

// Appends the manifests that `layer` is derived "from", and then itself.
void append_with_bases(Layer layer, size_t depth, std::vector<Layer>& layers) {
  if (layer.values.contains("from")) {
    Config own(layer);
    const Section root = own.root();
    if (!fs::path(root.text("from", sdk::kRequired)).has_extension()) {
      root.reject("from",
                  "in a run manifest, it names a manifest's file; pass a task file with --task");
    }
    check_from_depth(root, depth);
    append_with_bases(read_manifest(root.path("from", sdk::kRequired)), depth + 1, layers);
    layer.values.erase("from");
  }
  layers.push_back(std::move(layer));
}

// Removes "terms" from the layers. Only a flag may give it, since it names code that runs.
std::string take_user_code(std::vector<Layer>& layers) {
  std::string file;
  for (Layer& layer : layers) {
    if (!layer.values.contains("terms")) continue;
    Config own(layer);
    if (!layer.folder.empty())
      own.root().reject("terms", "no file may name code to run; use --terms");
    file = own.root().text("terms", sdk::kRequired);
    layer.values.erase("terms");
  }
  return file;
}

// A whole task has no presets left to apply. The algorithms still read "default" and "reference".
void refuse_unapplied_preset(const std::vector<Layer>& layers, const Section& root,
                             const std::string& preset) {
  const auto records_it = [&](const Layer& layer) {
    return is_whole_task(layer.values.value("task", Json())) &&
           equal_ignoring_case(layer.values.value("preset", Json()).dump(), Json(preset).dump());
  };
  if (equal_ignoring_case(preset, "default") || equal_ignoring_case(preset, "reference") ||
      std::any_of(layers.begin(), layers.end(), records_it)) {
    return;
  }
  root.reject("preset",
              "cannot apply to the whole task of a run or a manifest; name the task with --task");
}

}  // namespace

Layer read_manifest(const fs::path& path) {
  Layer layer{path, fs::absolute(path).parent_path(), read_json_object(path)};
  migrate_recorded(layer.values);
  if (path.filename() == "manifest.json" && layer.values.contains("versions")) {
    layer.copies = open_run_files(layer.folder);
    const Json teacher = layer.values.value("teacher", Json());
    if (teacher.is_string() && fs::exists(layer.folder / kTeacherFile)) {
      layer.copies[teacher.get<std::string>()] = layer.folder / kTeacherFile;
    }
  }
  return layer;
}

Layer read_run_manifest(const fs::path& path) {
  Layer layer = read_manifest(path);
  refuse_own_plugins(layer);
  return layer;
}

void drop_mirror_settings(Json& algorithm) {
  for (const char* key : {"symmetry", "equivariant"}) {
    if (algorithm.value(key, Json()) == true) algorithm[key] = false;
  }
  if (algorithm.contains("mirror_weight")) algorithm["mirror_weight"] = 0;
}

std::vector<Layer> user_layers(const Request& request) {
  std::vector<Layer> layers;
  if (request.recorded) layers.push_back(*request.recorded);
  if (request.manifest) append_with_bases(read_manifest(*request.manifest), 0, layers);
  const size_t manifests = layers.size();
  layers.insert(layers.end(), request.flags.begin(), request.flags.end());
  for (size_t i = 0; i < layers.size(); ++i) {
    Json& values = layers[i].values;
    if (values.contains("task") && (values["task"].is_string() || values["task"].is_array())) {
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
  const bool is_formula = field.ends_with(".expr") && value != "null" && !value.starts_with('"');
  const bool is_json =
      !is_formula && (Json::accept(value) || value.starts_with('{') || value.starts_with('['));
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
  // A first pass over the user's layers finds the task files that they override.
  std::vector<Layer> layers = user_layers(request);
  const std::string user_code = take_user_code(layers);
  Config chosen(layers);
  chosen.root().check_format(kManifestFormat);
  if (chosen.root().has("robot")) {
    chosen.root().reject("robot", "this is a task file, not a run manifest; pass it with --task");
  }
  const sdk::Texts plugin_path = chosen.root().paths("plugin_path", sdk::Texts{});
  catalog_.emplace(plugin_path).user_code = user_code;
  add_plugin_folders(catalog(), config_);

  TaskLayers task = read_task_layers(catalog(), chosen);
  preset_ = task.preset;
  if (task.layers.empty()) refuse_unapplied_preset(layers, chosen.root(), preset_);
  for (const Layer& layer : task.layers) add_replacing_terms(catalog(), layer, config_);
  if (task.is_installed) {
    const Json kept = policy_interface(request.initial_task, *config_.find({"task"}));
    keeps_initial_interface_ = !kept.is_null();
    if (keeps_initial_interface_) config_.add({"--init-from", "", kept, {"task"}, {"task"}});
  }
  for (const Layer& layer : layers) add_replacing_terms(catalog(), layer, config_);

  root().check_format(kManifestFormat);
  root().paths("plugin_path", sdk::Texts{});
  root().set_resolved("preset", preset_);
  root().section("task").texts("from", sdk::Texts{});
}

bool RunConfig::reads_copy(const KeyPath& path) const {
  const Json* text = given(path);
  return text != nullptr && text->is_string() && config_.has_copy(path, text->get<std::string>());
}

Json RunConfig::resolved() const {
  Json manifest = config_.resolved();
  manifest["task"].erase("from");
  if (!manifest.value("teacher", "").empty()) {
    manifest["task"]["observations"].erase(kTeacherGroup);
  }
  return manifest;
}

}  // namespace tandem
