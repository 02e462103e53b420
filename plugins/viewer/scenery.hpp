// What the viewer adds to a model, so that heights and speeds can be judged.
#pragma once

#include "spec.hpp"

namespace tandem::viewer {

// Compiles the model with a sky and chequered planes, unless it has its own, and with a sun as its
// last light, which alone casts shadows.
mujoco::ModelPointer compile_with_scenery(const std::string& file);

}  // namespace tandem::viewer
