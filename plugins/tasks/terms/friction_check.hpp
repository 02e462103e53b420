// Whether a change to geoms' friction reaches their contacts, by MuJoCo's rules for mixing.
#pragma once

#include "terms.hpp"

namespace tandem::tasks {

void warn_of_overridden_friction(const Setup& setup, std::span<const int> geoms, Bounds scale,
                                 Bounds add);

}  // namespace tandem::tasks
