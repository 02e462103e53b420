// The event "grasp": an episode starts with the object held.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

Term grasp(const Setup& setup);

}  // namespace tandem::tasks
