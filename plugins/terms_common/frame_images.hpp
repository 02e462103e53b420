// The left-right mirror images of the robot's bodies, sites and geoms.
#pragma once

#include <map>

#include "geometry.hpp"

namespace tandem::tasks {

// The mirror plane is the base's x-z plane, with the robot in its default pose.
class FrameImages {
 public:
  explicit FrameImages(const Setup& setup) : setup_(setup) {}

  // The object of the same type at the frame's mirrored place; with `axes`, it also has the
  // mirrored axes. -1 if there is none, if several are, or if the frame is not the robot's.
  int image(TandemFrame frame, bool axes);

 private:
  // In the base's frame.
  const std::optional<Pose>& pose(TandemFrame frame);

  const Setup& setup_;
  std::optional<Geometry> geometry_;
  std::map<std::pair<TandemObjectType, int>, std::optional<Pose>> poses_;
};

}  // namespace tandem::tasks
