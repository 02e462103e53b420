#include "host/catalog.hpp"

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <cstdlib>
#include <sstream>

#include "host/config.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"
#include "host/runtime.hpp"

namespace tandem {
namespace {

constexpr char kInThisLibrary = 0;

void read_offers(Config& config, PluginManifest& plugin) {
  const Section provides = config.root().section("provides");
  for (const std::string& kind : provides.keys()) {
    const Section names = provides.section(kind);
    for (const std::string& name : names.keys()) {
      const Section entry = names.section(name);
      plugin.offers.push_back({kind, name, entry.text("summary", ""),
                               kind == "task" ? entry.path("file", sdk::kRequired) : ""});
      plugin.offers.back().example_task = entry.text("example_task", "");
      const Section groups = entry.section("example_groups");
      for (const std::string& group : groups.keys()) {
        plugin.offers.back().example_groups[group] = groups.integer(group.c_str(), 1, {1, 1 << 16});
      }
      plugin.offers.back().example_terms = entry.path("example_terms", "");
      if (entry.has("settings")) {
        entry.section("settings");  // throws unless it is an object
        // As written, since merging drops nulls.
        plugin.offers.back().settings = *config.layered({"provides", kind, name, "settings"})[0];
      }
      if (!entry.has("example")) continue;
      entry.section("example");  // throws unless it is an object
      plugin.offers.back().example = *config.find({"provides", kind, name, "example"});
    }
  }
}

// Unknown keys are allowed here, so that a plugin can also serve later hosts.
void read_fields(Config& config, PluginManifest& plugin) {
  const Section fields = config.root();
  fields.check_format(1);
  plugin.name = fields.text("name", sdk::kRequired);
  plugin.kind = fields.text("kind", sdk::kRequired);
  plugin.version = fields.text("version", sdk::kRequired);
  read_offers(config, plugin);
  plugin.runtime = fields.text("runtime", "");
  if (fields.has("runtime_files")) {
    const Section files = fields.section("runtime_files");
    plugin.runtime_files = {files.texts("libraries", sdk::kRequired),
                            files.text("mark", sdk::kRequired), files.text("text", sdk::kRequired),
                            files.text("source", plugin.runtime), files.text("umbrella", "")};
  }
  plugin.priority = fields.integer("priority", 0, {});
  if (fields.has("driver")) {
    plugin.driver_library = fields.section("driver").text("library", sdk::kRequired);
    plugin.driver_missing = fields.section("driver").text("missing", sdk::kRequired);
  }
  const Section built_against = fields.section("built_against");
  for (const std::string& key : built_against.keys()) {
    plugin.built_against[key] = built_against.text(key.c_str(), sdk::kRequired);
  }

  std::istringstream abi(fields.text("abi", sdk::kRequired));
  int major = 0;
  int minor = 0;
  char dot = 0;
  if (!(abi >> major >> dot >> minor) || dot != '.') fields.reject("abi", "write it as \"1.0\"");
  if (const std::string problem = abi_problem(major, minor); !problem.empty()) {
    fields.reject("abi", problem);
  }
  plugin.library = fields.path("library", sdk::kRequired);
}

PluginManifest read_manifest(const fs::path& path) {
  PluginManifest plugin;
  plugin.path = path;
  plugin.name = path.parent_path().filename();
  try {
    Config config({path, path.parent_path(), read_json_object(path)});
    read_fields(config, plugin);
  } catch (const std::exception& error) {
    plugin.problem = error.what();
  }
  return plugin;
}

}  // namespace

Json PluginManifest::versions() const {
  Json all{{name, version}};
  if (!runtime.empty()) all["runtime"] = runtime;
  all.update(Json(built_against));
  return all;
}

bool is_term_kind(const std::string& kind) {
  const sdk::Texts kinds{"action", "event",       "command",   "termination",
                         "reward", "observation", "curriculum"};
  return std::count(kinds.begin(), kinds.end(), kind) != 0;
}

fs::path installation_folder() {
  return boost::dll::symbol_location(kInThisLibrary).parent_path() / "tandem";
}

sdk::Texts folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  sdk::Texts folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  return folders;
}

std::string abi_version() { return fmt::format("{}.{}", TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR); }

std::string abi_problem(int major, int minor) {
  if (major == TANDEM_ABI_MAJOR) return "";
  return fmt::format("built for ABI {}.{}, but this host has ABI {}; rebuild the plugin", major,
                     minor, abi_version());
}

Catalog::Catalog(const std::vector<std::string>& first) {
  for (const std::string& folder : first) scan(folder);
  for (const std::string& folder : folders_in("TANDEM_PLUGIN_PATH")) scan(folder);
  scan(installation_folder() / "plugins");
}

void Catalog::scan(const fs::path& folder) {
  // An empty entry would mean the working directory, which is never searched unasked.
  if (folder.empty()) return;
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(fs::absolute(folder), ignored);
  if (root.empty() || std::count(folders_.begin(), folders_.end(), root) != 0) return;
  folders_.push_back(root);

  std::vector<fs::path> places{root};
  for (const auto& entry : fs::directory_iterator(root, ignored)) places.push_back(entry.path());
  std::sort(places.begin(), places.end());
  for (const fs::path& place : places) {
    if (fs::is_regular_file(place / kPluginManifestName, ignored)) {
      plugins_.push_back(read_manifest(place / kPluginManifestName));
    }
  }
}

std::vector<Provider> Catalog::providers(const std::string& kind) const {
  std::vector<Provider> found;
  for (const PluginManifest& plugin : plugins_) {
    for (const Offer& offer : plugin.offers) {
      if (offer.kind == kind) found.push_back({&plugin, &offer});
    }
  }
  return found;
}

std::vector<Provider> Catalog::ranked(const std::string& kind, sdk::Texts& skip_reasons,
                                      int lowest) const {
  std::vector<Provider> usable;
  for (const Provider& provider : providers(kind)) {
    if (provider.plugin->priority < lowest) continue;
    if (provider.plugin->problem.empty()) {
      usable.push_back(provider);
    } else {
      skip_reasons.push_back(provider.offer->name + ": " + provider.plugin->problem);
    }
  }
  std::stable_sort(usable.begin(), usable.end(), [](const Provider& a, const Provider& b) {
    return a.plugin->priority > b.plugin->priority;
  });
  return usable;
}

Provider Catalog::select(const std::string& kind, const std::string& name,
                         const sdk::Settings& settings, const char* key,
                         const std::string& runtime) const {
  std::vector<std::string> choices;
  std::string obstacle;
  std::optional<Provider> lacks_runtime;
  for (const Provider& provider : providers(kind)) {
    const PluginManifest& plugin = *provider.plugin;
    if (!equal_ignoring_case(provider.offer->name, name)) {
      if (plugin.problem.empty()) choices.push_back(provider.offer->name);
    } else if (!plugin.problem.empty()) {
      obstacle = plugin.problem;
    } else if (!plugin.works_with(runtime)) {
      obstacle = fmt::format("{} is built for {}, and the accelerator for {}; install that build",
                             plugin.path.string(), plugin.runtime, runtime);
    } else if (!has_runtime(plugin)) {
      lacks_runtime = lacks_runtime.value_or(provider);
    } else {
      if (!obstacle.empty() && runtime.empty()) warn("passed over a broken plugin: " + obstacle);
      return provider;
    }
  }
  // Loading it fails with a message that says what to install.
  if (lacks_runtime) return *lacks_runtime;
  if (!obstacle.empty()) {
    settings.reject(key, fmt::format("\"{}\" cannot be used: {}", name, obstacle));
  }
  if (kind == "accelerator") {
    settings.reject(key, fmt::format("no plugin for the device \"{:.80}\" is installed; build one "
                                     "as docs/devices.md says, or choose another with --device: {}",
                                     name, suggest(name, choices)));
  }
  const char* suffix = is_term_kind(kind) ? " term" : kind == "task" ? "" : " plugin";
  settings.reject(key, unknown_name(kind + suffix, name, choices));
}

}  // namespace tandem
