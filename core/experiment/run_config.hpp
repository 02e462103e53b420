// Merging a run's settings. From lowest to highest precedence: the plugins' defaults, the task
// file, its preset, the run manifest, the flags.
#pragma once

#include <optional>

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

inline constexpr int kManifestFormat = 1;
// A run's own copy of its teacher, and the observation group that the host adds for it.
inline constexpr const char* kTeacherFile = "teacher.ckpt";
inline constexpr const char* kTeacherGroup = "teacher_actor";

struct Request {
  std::optional<std::filesystem::path> manifest{};
  std::vector<Layer> flags{};
  std::optional<Layer> recorded{};  // a stored run's settings; the manifest and flags override them
  Json initial_task{};              // the task of the run that `init_from` names

  // A flag such as `--seed 3` for the dotted `field`. `value` is JSON, or else text.
  void set(const std::string& origin, const std::string& field, const std::string& value);
  // A flag whose value is text even if it looks like a number.
  void set_text(const std::string& origin, const std::string& field, const std::string& text);
  // `--set a.b=VALUE`
  void assign(const std::string& assignment, const std::string& origin = "--set");
};

// The settings in a manifest. If that lies in a run folder, they use the run's copies of files.
Layer read_manifest(const std::filesystem::path& path);
// Likewise for a run that is opened, which may bring no plugin of its own.
Layer read_run_manifest(const std::filesystem::path& path);

// Turns symmetry off for a stored policy. It does not train, so its task needs no mirror.
void drop_mirror_settings(Json& algorithm);

// Lowest precedence first, with "task": NAME expanded to "task": {"from": NAME}.
std::vector<Layer> user_layers(const Request& request);

// Whether such layers choose a task, rather than change one.
bool names_task(const Config& chosen);

class RunConfig {
 public:
  explicit RunConfig(const Request& request);

  const Catalog& catalog() const { return *catalog_; }
  Section root() { return config_.root(); }
  const std::string& preset() const { return preset_; }
  // Whether the initial task's action scale and observation settings replace an installed task's.
  bool keeps_initial_interface() const { return keeps_initial_interface_; }
  // The merged value as it was given, or null.
  const Json* given(const KeyPath& path) const { return config_.find(path); }
  const std::vector<NamedFile>& named_files() const { return config_.named_files(); }
  bool reads_copy(const KeyPath& path) const;
  // A manifest that reproduces the run. It is complete once every section has been read.
  Json resolved() const;

 private:
  std::optional<Catalog> catalog_;
  Config config_;
  std::string preset_;
  bool keeps_initial_interface_ = false;
};

}  // namespace tandem
