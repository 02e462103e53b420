// The file that a task simulates: its model, or what a scene plugin writes from that.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "host/loader.hpp"

namespace tandem {

// Runs a writer plugin to produce `output`. It must read every key of `settings`.
void write_from_model(const Provider& writer, const Section& settings, const std::string& model,
                      const fs::path& output);

class Scene {
 public:
  Scene(const Catalog& catalog, const Section& scene, const std::string& model);
  const std::string& path() const { return path_; }

 private:
  std::optional<TemporaryFolder> folder_;
  std::string path_;
};

}  // namespace tandem
