// Meshes in the formats that MuJoCo cannot read, converted through Assimp.
#pragma once

#include "import/packages.hpp"

namespace tandem::drafting {

class MeshConverter {
 public:
  // Converted meshes go into `folder`, which is made when the first is.
  explicit MeshConverter(fs::path folder) : folder_(std::move(folder)) {}

  // The file itself if MuJoCo reads all of it, or else a copy as OBJ. Throws if it has no mesh.
  fs::path readable(const fs::path& file);
  size_t converted_count() const { return converted_.size(); }

 private:
  fs::path folder_;
  std::map<fs::path, fs::path> converted_;
};

// In lower case, with its dot.
std::string extension_of(const fs::path& file);

}  // namespace tandem::drafting
