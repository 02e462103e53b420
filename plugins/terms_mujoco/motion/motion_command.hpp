// The command "motion": it plays a reference clip, and computes the tracking errors.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

Term motion(const Setup& setup);

}  // namespace tandem::tasks
