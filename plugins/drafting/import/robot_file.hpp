// Reading a robot's file as its maker published it.
#pragma once

#include <pugixml.hpp>

#include "import/meshes.hpp"
#include "spec.hpp"
#include "tandem/abi/writer.h"
#include "tandem/sdk/settings.hpp"

namespace tandem::drafting {

struct RobotFile {
  mujoco::Spec spec;
  sdk::Texts notes;           // what was changed or guessed
  sdk::Texts passive_joints;  // those that a URDF gives no effort
};

// MJCF, URDF, xacro, or a robot of MuJoCo Menagerie.
RobotFile read_robot(const TandemWriteArgs& args);
// The folder beside a task that holds its converted meshes.
fs::path mesh_folder(const fs::path& task);

// MuJoCo's reader of URDF, with what that leaves out or gets wrong put right.
RobotFile read_urdf(const fs::path& file, pugi::xml_document& urdf, const Packages& packages,
                    MeshConverter& converter);

std::string name_of(mjsElement* element);
std::string xml_text(const pugi::xml_document& document);
void set_attribute(pugi::xml_node node, const char* name, const std::string& value);
sdk::Texts split_at_commas(const std::string& text);
std::string join_with_commas(const sdk::Texts& names);
// The first few, and how many more there are.
std::string list_some(const sdk::Texts& names);

}  // namespace tandem::drafting
