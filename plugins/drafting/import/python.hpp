// The steps that need a Python package. They run fetch_robot.py in a process of its own.
#pragma once

#include "import/packages.hpp"

namespace tandem::drafting {

// The host's.
inline const char* python_program = "python3";

// `scratch` is a file that they may use.
//
// The URDF or MJCF that a xacro file expands to. `arguments` are NAME:=VALUE.
std::string expand_xacro(const fs::path& file, const Packages& packages,
                         const std::vector<std::string>& arguments, const fs::path& scratch);
// The file of a robot in MuJoCo Menagerie, which is downloaded on first use.
fs::path fetch_from_menagerie(const std::string& name, const fs::path& scratch);

}  // namespace tandem::drafting
