#include "spec.hpp"

#include <array>
#include <filesystem>

#include "tandem/sdk/error.hpp"

namespace tandem::mujoco {

Spec::Spec(std::string path) : path_(std::move(path)) {
  std::array<char, 1024> reason{};
  spec_.reset(mj_parseXML(path_.c_str(), nullptr, reason.data(), reason.size()));
  if (!spec_) fail(reason.data());
}

Spec::Spec(std::string path, const std::string& xml) : path_(std::move(path)) {
  std::array<char, 1024> reason{};
  spec_.reset(mj_parseXMLString(xml.c_str(), nullptr, reason.data(), reason.size()));
  if (!spec_) fail(reason.data());
}

std::vector<mjsElement*> Spec::all(mjtObj type) const {
  std::vector<mjsElement*> elements;
  for (mjsElement* one = mjs_firstElement(get(), type); one != nullptr;
       one = mjs_nextElement(get(), one)) {
    elements.push_back(one);
  }
  return elements;
}

ModelPointer Spec::compile() const {
  ModelPointer model(mj_compile(get(), nullptr), mj_deleteModel);
  if (!model) fail(mjs_getError(get()));
  return model;
}

void Spec::save(const std::string& file) const {
  const std::filesystem::path home = std::filesystem::path(path_).parent_path();
  for (mjString* folder : {spec_->compiler.meshdir, spec_->compiler.texturedir}) {
    mjs_setString(folder, (home / mjs_getString(folder)).c_str());
  }
  compile();
  write(file);
}

void Spec::write(const std::string& file) const {
  std::array<char, 1024> reason{};
  if (mj_saveXML(get(), file.c_str(), reason.data(), reason.size()) != 0) {
    throw sdk::Error(TANDEM_FAILED, file + ": MuJoCo cannot write it: " + reason.data());
  }
}

void Spec::fail(const char* reason) const {
  throw sdk::Error(TANDEM_BAD_INPUT, path_ + ": MuJoCo cannot load it: " + reason);
}

}  // namespace tandem::mujoco
