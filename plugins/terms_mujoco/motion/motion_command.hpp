// The command "motion": it plays a clip, and compares the robot with it.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

Term motion(const Setup& setup);

}  // namespace tandem::tasks
