// Observations that cast rays, on any engine.
#pragma once

#include "term_helpers.hpp"

namespace tandem::tasks {

Term depth_camera(const Setup& setup);
Term segmentation_camera(const Setup& setup);
Term lidar(const Setup& setup);
Term height_rays(const Setup& setup);

}  // namespace tandem::tasks
