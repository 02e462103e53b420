// A copy of a model that needs no file outside its own folder.
#include <filesystem>
#include <fstream>
#include <regex>

#include "spec.hpp"
#include "tandem/sdk/error.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

namespace fs = std::filesystem;

// Any include or asset that a model loads is in an attribute whose name starts with "file".
bool references_files(const fs::path& model) {
  std::ifstream file(model);
  static const std::regex kAttribute(R"(\bfile[a-z]{0,8}\s{0,80}=)");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return std::regex_search(text, kAttribute);
}

// Writes one MJCF file with its includes expanded, and copies its assets beside it.
void flatten(const fs::path& model, const fs::path& output) {
  const mujoco::Spec spec(model);
  spec.compile();  // gives unnamed assets the names of their files
  int count = 0;
  const auto copy_asset = [&](mjsElement* asset, bool is_texture,
                              const std::string& file) -> std::string {
    if (file.empty()) return file;
    const mjsCompiler& compiler = *mjs_getCompiler(asset);
    const fs::path model_folder =
        model.parent_path() / mjs_getString(mjs_getOriginSpec(asset)->modelfiledir);
    const fs::path folder =
        model_folder / mjs_getString(is_texture ? compiler.texturedir : compiler.meshdir);
    const fs::path name = fs::path(file).filename();
    const fs::path source = folder / (spec.get()->strippath ? name : fs::path(file));
    if (!fs::is_regular_file(source)) {
      throw sdk::Error(TANDEM_UNSUPPORTED, "cannot find " + source.string());
    }
    const std::string copy = std::to_string(count++) + "_" + name.string();
    fs::copy_file(source, output.parent_path() / copy);
    return copy;
  };
  const auto relocate = [&](mjsElement* asset, bool is_texture, mjString* file) {
    mjs_setString(file, copy_asset(asset, is_texture, mjs_getString(file)).c_str());
  };
  for (mjsElement* mesh : spec.all(mjOBJ_MESH)) relocate(mesh, false, mjs_asMesh(mesh)->file);
  for (mjsElement* field : spec.all(mjOBJ_HFIELD))
    relocate(field, false, mjs_asHField(field)->file);
  for (mjsElement* skin : spec.all(mjOBJ_SKIN)) relocate(skin, false, mjs_asSkin(skin)->file);
  for (mjsElement* texture : spec.all(mjOBJ_TEXTURE)) {
    relocate(texture, true, mjs_asTexture(texture)->file);
    mjStringVec* faces = mjs_asTexture(texture)->cubefiles;
    for (int i = 0; mjs_getInStringVec(faces, i) != nullptr; ++i) {
      mjs_setInStringVec(faces, i, copy_asset(texture, true, mjs_getInStringVec(faces, i)).c_str());
    }
  }
  mjsCompiler& compiler = spec.get()->compiler;
  mjs_setString(compiler.meshdir, "");
  mjs_setString(compiler.texturedir, "");
  compiler.savecompiled = compiler.savecanonical = false;
  spec.write(output);
  mujoco::Spec(output).compile();
}

}  // namespace

void write_standalone(const TandemWriteArgs& args) {
  if (references_files(args.model)) return flatten(args.model, args.output);
  fs::copy_file(args.model, args.output);
}

}  // namespace tandem::modelling
