// Poses in which a hand holds an object at rest.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

// For each grasp: the task's joints, then the object's position and quaternion. They come from the
// setting "file", or else from the user's cache, which is filled on first use.
Numbers find_grasps(const Setup& setup, const std::string& object);

}  // namespace tandem::tasks
