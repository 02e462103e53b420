// The built-in terms, by kind. plugin.json lists the same names, and docs/tasks.md explains them.
#pragma once

#include <map>
#include <string_view>

#include "term_helpers.hpp"

namespace tandem::tasks {

using Makers = std::map<std::string_view, sdk::TermMaker>;

Makers actions();
Makers commands();
Makers curricula();
Makers events();
Makers observations();
Makers rewards();
Makers terminations();
// Terms of several kinds that belong together.
using MakersByKind = std::map<std::string_view, Makers>;
MakersByKind feet_terms();
MakersByKind formula_terms();
MakersByKind gait_terms();
MakersByKind hand_terms();
MakersByKind joint_randomisation_terms();
MakersByKind motion_terms();
MakersByKind privileged_terms();
MakersByKind randomisation_terms();
MakersByKind terrain_terms();

}  // namespace tandem::tasks
