// A sensor's rays, in packets of neighbours.
#pragma once

#include <span>

#include "ray_scene.hpp"

namespace tandem::tasks {

struct Ray {
  Vector origin, direction;  // in the sensor's frame; the direction has unit length
  double factor = 1;         // from its length to its reading
};

// Lists are component by component, and padded with their last entry to a multiple of kPacket.
struct RayPattern {
  // Rays in a packet. It is a multiple of every instruction set's lanes.
  static constexpr size_t kPacket = 16;
  using Lists = std::array<std::vector<float>, 3>;

  // `rays` is a row-major grid. Packets are its tiles of 4 by 4. `range` is the largest reading.
  RayPattern(const std::vector<Ray>& rays, int columns, double range);

  std::vector<int> places;     // of each of the grid's rays in the lists below
  std::vector<float> factors;  // of each of the grid's rays

  Lists origins, directions;
  std::vector<float> lengths;
  float reach = 0;  // no ray gets further from the sensor

  // Each packet lies within `spread` of a cone, whose half angle has that cosine and sine.
  struct {
    Lists apexes, axes;
    std::vector<float> cosines, sines, spreads;
  } cones;

 private:
  void add_cone(std::span<const Ray> packet);
};

}  // namespace tandem::tasks
