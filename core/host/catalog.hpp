// Plugin discovery. It reads manifests and loads no library.
#pragma once

#include <climits>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/json.hpp"
#include "host/section.hpp"

namespace tandem {

inline constexpr const char* kPluginManifestName = "plugin.json";

// One entry of a manifest's `provides`.
struct Offer {
  std::string kind;  // physics, accelerator, algorithm, task, or a kind of term
  std::string name;
  std::string summary;
  std::filesystem::path file;     // of a task
  Json example = Json::object();  // settings for `tandem plugin check`
  Json settings{};  // of a term: each key with its default, or with null if it is required
  std::string example_task{};  // the task in which that tries a term; empty: the default
  std::map<std::string, int> example_groups{};  // the widths of an algorithm's further groups there
  std::string example_terms{};                  // the file that it gives as --terms; empty: none
};

// Where a runtime's libraries are within a package folder, and how to identify its build.
struct RuntimeFiles {
  sdk::Texts libraries;    // none: the system's loader finds them
  std::string mark, text;  // a file, and text in it that identifies this build
  std::string source;      // shown in messages
  std::string umbrella;    // a library that loads all of the runtime's parts; may be empty
};

struct PluginManifest {
  std::filesystem::path path;
  std::string name, kind, version;
  std::filesystem::path library;
  std::string runtime;  // such as a LibTorch build; empty if it works with any
  RuntimeFiles runtime_files;
  int priority = 0;  // "auto" tries accelerators, and engines above 0, from the highest
  // "auto" skips an accelerator, without loading it, if the system's loader lacks this library.
  std::string driver_library, driver_missing;
  std::map<std::string, std::string> built_against;
  std::vector<Offer> offers;
  std::string problem;  // why it cannot be used; empty if it can

  bool works_with(const std::string& other_runtime) const {
    return runtime.empty() || other_runtime.empty() || runtime == other_runtime;
  }
  // The plugin's version and those of its dependencies, by name.
  Json versions() const;
};

struct Provider {
  const PluginManifest* plugin;
  const Offer* offer;
};

bool is_term_kind(const std::string& kind);
// The key under which a task lists terms of this kind.
inline std::string list_of_kind(const std::string& kind) {
  return kind == "curriculum" ? "curricula" : kind + "s";
}

class Catalog {
 public:
  // Searches `first`, then TANDEM_PLUGIN_PATH, then the folder beside this library.
  explicit Catalog(const std::vector<std::string>& first = {});
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  const std::vector<std::filesystem::path>& folders() const { return folders_; }
  const std::vector<PluginManifest>& plugins() const { return plugins_; }
  // In search order, broken plugins included.
  std::vector<Provider> providers(const std::string& kind) const;
  // The usable providers, from the highest priority down to `lowest`. The problems of broken ones
  // are added to `skip_reasons`.
  std::vector<Provider> ranked(const std::string& kind, sdk::Texts& skip_reasons,
                               int lowest = INT_MIN) const;

  // The first usable provider of `name` (case-insensitive) that works with `runtime`, preferring
  // one whose own runtime is installed. Failing that, rejects `key` of `settings` with the reason.
  Provider select(const std::string& kind, const std::string& name, const sdk::Settings& settings,
                  const char* key, const std::string& runtime = "") const;

  // The file of Python terms that the user named with a flag; empty if none.
  std::string user_code;

 private:
  void scan(const std::filesystem::path& folder);

  std::vector<std::filesystem::path> folders_;
  std::vector<PluginManifest> plugins_;
};

// The folder `tandem` beside this library, which holds `plugins` and `runtimes`.
std::filesystem::path installation_folder();
// The entries of an environment variable that lists folders. An empty one, which would mean the
// working directory, is left out.
sdk::Texts folders_in(const char* variable);

// The host's ABI version, as in "1.0".
std::string abi_version();
// Empty if the host can run a plugin built for this ABI version.
std::string abi_problem(int major, int minor);

}  // namespace tandem
