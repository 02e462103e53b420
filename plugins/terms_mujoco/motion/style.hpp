// What AMP's discriminator compares: features of the robot's state, and of the clips'.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

Term style(const Setup& setup);
// The features at a random frame of the clips, and then at the frame after it.
Term style_examples(const Setup& setup);

}  // namespace tandem::tasks
