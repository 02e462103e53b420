#include "host/runtime.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <cstdlib>
#include <fstream>

#include "host/error.hpp"
#include "host/files.hpp"

namespace tandem {
namespace {

bool owns_process = false;

fs::path own_runtime_folder(const PluginManifest& plugin) {
  return installation_folder() / "runtimes" / plugin.runtime;
}

// In search order. The last are those of the Python environments whose programs are on the PATH.
std::vector<fs::path> package_folders(const PluginManifest& plugin) {
  const sdk::Texts given = folders_in("TANDEM_RUNTIME_PATH");
  std::vector<fs::path> folders(given.begin(), given.end());
  folders.push_back(own_runtime_folder(plugin));
  for (const fs::path programs : folders_in("PATH")) {
    if (programs.is_relative()) continue;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(programs / "../lib", absent)) {
      if (!entry.path().filename().string().starts_with("python3")) continue;
      folders.push_back(entry.path() / "site-packages");
      folders.push_back(entry.path() / "dist-packages");
    }
  }
  return folders;
}

bool holds_build(const fs::path& folder, const RuntimeFiles& files) {
  std::ifstream mark(folder / files.mark);
  for (std::string line; std::getline(mark, line);) {
    if (line.find(files.text) != std::string::npos) return true;
  }
  return false;
}

std::optional<fs::path> find_runtime(const PluginManifest& plugin) {
  for (const fs::path& folder : package_folders(plugin)) {
    if (holds_build(folder, plugin.runtime_files)) return folder;
  }
  return std::nullopt;
}

// The folder of packages from which the system's loader takes, or has taken, a library of this
// name.
std::optional<fs::path> loaded_from(const fs::path& library, int flags) {
  if (::dlopen(library.filename().c_str(), RTLD_LAZY | flags) == nullptr) return std::nullopt;
  using boost::dll::load_mode::search_system_folders;
  fs::path folder =
      boost::dll::shared_library(library.filename(), search_system_folders).location();
  for (auto part = library.begin(); part != library.end(); ++part) folder = folder.parent_path();
  return folder;
}

Error not_found(const PluginManifest& plugin) {
  std::string others;
  for (const fs::path& folder : package_folders(plugin)) {
    std::error_code unreadable;
    if (!fs::exists(folder / plugin.runtime_files.mark, unreadable)) continue;
    others = fmt::format(" ({} has another build)", folder.lexically_normal().string());
    break;
  }
  return {
      TANDEM_UNSUPPORTED,
      fmt::format("{}: needs {}, which was not found{}. Activate a Python environment that has "
                  "it, name that one's site-packages in TANDEM_RUNTIME_PATH, or install it with "
                  "`pip install --target {}`",
                  plugin.path.string(), plugin.runtime_files.source, others,
                  own_runtime_folder(plugin).string())};
}

// By default an idle GNU OpenMP thread spins 300,000 times before it sleeps. On a busy machine that
// starves the thread that it waits for. libgomp reads the variable when it is loaded.
class SpinLimit {
 public:
  SpinLimit() {
    if (is_ours_) ::setenv(kVariable, "2000", /*overwrite=*/0);
  }
  SpinLimit(const SpinLimit&) = delete;
  SpinLimit& operator=(const SpinLimit&) = delete;
  ~SpinLimit() {
    if (is_ours_) ::unsetenv(kVariable);
  }

 private:
  static constexpr const char* kVariable = "GOMP_SPINCOUNT";
  const bool is_ours_ =
      std::getenv(kVariable) == nullptr && std::getenv("OMP_WAIT_POLICY") == nullptr;
};

void load_files(const PluginManifest& plugin) {
  const RuntimeFiles& files = plugin.runtime_files;
  const SpinLimit spin_limit;
  // A second copy beside one that is loaded would register every operator twice, and abort.
  std::optional<fs::path> folder = loaded_from(files.libraries.front(), RTLD_NOLOAD);
  if (!folder) folder = find_runtime(plugin);
  if (!folder) folder = loaded_from(files.libraries.front(), 0);
  if (!folder) throw not_found(plugin);
  if (!holds_build(*folder, files)) {
    throw bad_input(
        "{}: needs {}, but this process has another build, from {}; use the same for both",
        plugin.path.string(), files.source, folder->string());
  }
  std::vector<std::string> libraries = files.libraries;
  // LibTorch looks for its GPU libraries only once. Load them all, so that a program that embeds
  // Tandem can still use its GPU.
  if (!files.umbrella.empty() && !owns_process) libraries.insert(libraries.begin(), files.umbrella);
  for (const std::string& library : libraries) {
    if (::dlopen(fs::absolute(*folder / library).c_str(), RTLD_LAZY) != nullptr) continue;
    throw bad_input("{}: cannot load its runtime: {}; reinstall {}", plugin.path.string(),
                    ::dlerror(), files.source);
  }
}

}  // namespace

void claim_process() { owns_process = true; }

const std::string& python_program() {
  static const std::string program = []() -> std::string {
    const char* chosen = std::getenv("TANDEM_PYTHON");
    if (chosen != nullptr && *chosen != 0) return chosen;
    std::error_code absent;
    const fs::path own = fs::canonical(installation_folder() / "python", absent);
    return absent ? "python3" : own / "bin/python";
  }();
  return program;
}

bool has_runtime(const PluginManifest& plugin) {
  return plugin.runtime_files.libraries.empty() || find_runtime(plugin).has_value();
}

void load_runtime(const PluginManifest& plugin) {
  static std::string held;
  if (!plugin.works_with(held)) {
    throw bad_input("{}: is built for {}, and this process holds {}; use plugins of one build",
                    plugin.path.string(), plugin.runtime, held);
  }
  if (!plugin.runtime_files.libraries.empty()) load_files(plugin);
  if (held.empty()) held = plugin.runtime;
}

}  // namespace tandem
