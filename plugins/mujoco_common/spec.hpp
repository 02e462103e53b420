// A model's file, parsed, to change and compile.
#pragma once

#include <mujoco/mujoco.h>

#include <memory>
#include <string>
#include <vector>

namespace tandem::mujoco {

using ModelPointer = std::unique_ptr<mjModel, void (*)(mjModel*)>;
using DataPointer = std::unique_ptr<mjData, void (*)(mjData*)>;

class Spec {
 public:
  // MJCF or URDF.
  explicit Spec(std::string path);
  // The same from a text that stands for the file. Its paths must be absolute.
  Spec(std::string path, const std::string& xml);

  mjSpec* get() const { return spec_.get(); }
  const std::string& path() const { return path_; }
  std::vector<mjsElement*> all(mjtObj type) const;
  ModelPointer compile() const;
  // As MJCF that finds its meshes and textures from any folder.
  void save(const std::string& file) const;
  // As MJCF whose paths are as they stand.
  void write(const std::string& file) const;

 private:
  [[noreturn]] void fail(const char* reason) const;

  std::string path_;
  std::unique_ptr<mjSpec, void (*)(mjSpec*)> spec_{nullptr, mj_deleteSpec};
};

}  // namespace tandem::mujoco
