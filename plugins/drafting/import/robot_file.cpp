#include "import/robot_file.hpp"

#include <sstream>

#include "import/python.hpp"

namespace tandem::drafting {
namespace {

std::vector<std::string> package_path(const sdk::Settings& flags) {
  std::vector<std::string> folders = split_at_commas(flags.text("package_path", ""));
  for (const std::string& folder : folders) {
    if (!fs::is_directory(folder)) flags.reject("package_path", "\"" + folder + "\" is no folder");
  }
  return folders;
}

bool is_used_by_collisions(const mujoco::Spec& spec, const std::string& mesh) {
  const std::vector<mjsElement*> geoms = spec.all(mjOBJ_GEOM);
  return std::any_of(geoms.begin(), geoms.end(), [&](mjsElement* element) {
    const mjsGeom& geom = *mjs_asGeom(element);
    const bool has_mass =
        !mjs_getParent(element)->explicitinertial && geom.mass != 0 && geom.density != 0;
    return mesh == mjs_getString(geom.meshname) &&
           ((geom.contype | geom.conaffinity) != 0 || has_mass);
  });
}

// Finds and converts the meshes that MuJoCo would not. OBJ files keep their textures, so they stay.
RobotFile read_mjcf(mujoco::Spec spec, const Packages& packages, MeshConverter& converter) {
  sdk::Texts missing;
  for (mjsElement* element : spec.all(mjOBJ_MESH)) {
    mjsMesh& mesh = *mjs_asMesh(element);
    const std::string address = mjs_getString(mesh.file);
    if (address.empty() || mjs_getOriginSpec(element) != spec.get()) continue;
    const fs::path found = packages.find(
        address, fs::path(spec.path()).parent_path() / mjs_getString(spec.get()->compiler.meshdir));
    if (!found.empty()) {
      const fs::path readable = extension_of(found) == ".obj" ? found : converter.readable(found);
      mjs_setString(mesh.file, readable.c_str());
      if (readable != found) mjs_setString(mesh.content_type, "");
    } else if (!is_used_by_collisions(spec, name_of(element))) {
      missing.push_back(address);
      for (mjsElement* geom : spec.all(mjOBJ_GEOM)) {
        if (name_of(element) == mjs_getString(mjs_asGeom(geom)->meshname))
          mjs_delete(spec.get(), geom);
      }
      mjs_delete(spec.get(), element);
    }
  }
  spec.get()->strippath = false;
  RobotFile robot{std::move(spec), {}, {}};
  if (!missing.empty()) {
    robot.notes.push_back(
        "Warning: visual meshes that were not found are left out: " + list_some(missing) + ".");
  }
  return robot;
}

}  // namespace

RobotFile read_robot(const TandemWriteArgs& args) {
  const sdk::Settings flags(args.settings);
  const fs::path scratch = fs::path(args.output).replace_extension(".request");
  const std::string name = flags.text("menagerie", "");
  const fs::path file = name.empty() ? args.model : fetch_from_menagerie(name, scratch);
  const Packages packages(file, package_path(flags));

  pugi::xml_document document;
  document.load_file(file.c_str());  // MuJoCo reports what is wrong with it
  const bool is_xacro =
      !document.select_node("//*[starts-with(name(), 'xacro:')]").node().empty() ||
      extension_of(file) == ".xacro";
  if (is_xacro) {
    const sdk::Texts arguments = split_at_commas(flags.text("xacro_args", ""));
    document.load_string(expand_xacro(file, packages, arguments, scratch).c_str());
  }
  if (document.child("sdf")) {
    throw sdk::Error(TANDEM_BAD_INPUT,
                     file.string() + ": is SDFormat; give the robot's URDF, xacro or MJCF");
  }

  MeshConverter converter(mesh_folder(args.output));
  RobotFile robot =
      document.child("robot")
          ? read_urdf(file, document, packages, converter)
          : read_mjcf(is_xacro ? mujoco::Spec(file, xml_text(document)) : mujoco::Spec(file),
                      packages, converter);
  if (converter.converted_count() > 0) {
    robot.notes.push_back("Meshes: " + std::to_string(converter.converted_count()) +
                          " were converted, into " + mesh_folder(args.output).filename().string() +
                          ".");
  }
  if (!name.empty()) robot.notes.push_back("Model: " + file.string() + ", from MuJoCo Menagerie.");
  return robot;
}

fs::path mesh_folder(const fs::path& task) { return fs::path(task).replace_extension(".meshes"); }

std::string name_of(mjsElement* element) { return mjs_getString(mjs_getName(element)); }

std::string xml_text(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

void set_attribute(pugi::xml_node node, const char* name, const std::string& value) {
  (node.attribute(name) ? node.attribute(name) : node.append_attribute(name))
      .set_value(value.c_str());
}

sdk::Texts split_at_commas(const std::string& text) {
  sdk::Texts parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream >> std::ws, part, ',');) {
    parts.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
  }
  return parts;
}

std::string join_with_commas(const sdk::Texts& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

std::string list_some(const sdk::Texts& names) {
  constexpr size_t kMost = 8;
  if (names.size() <= kMost) return join_with_commas(names);
  return join_with_commas({names.begin(), names.begin() + kMost}) + " and " +
         std::to_string(names.size() - kMost) + " more";
}

}  // namespace tandem::drafting
