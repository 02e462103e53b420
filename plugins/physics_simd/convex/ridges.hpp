// The contacts of a solid with the convex edges and vertices of a height field, in the field's
// frame. Those with the interior of a triangle are found in lanes, by height_field-inl.hpp.
#pragma once

#include "convex/collider.hpp"

namespace tandem::simd {

struct HeightField {
  int rows, columns;
  float half_x, half_y, top, bottom;
  std::vector<float> heights;
};

namespace convex {

// Appends them, each once. Two points within `resolution` of each other count as one.
void collide_with_ridges(const HeightField& field, const Solid& solid,
                         const ContactOptions& options, double resolution, Collider& collider,
                         std::vector<ContactPoint>& contacts);

}  // namespace convex
}  // namespace tandem::simd
