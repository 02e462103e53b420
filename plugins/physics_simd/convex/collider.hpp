// The contacts between any two convex solids.
#pragma once

#include "convex/distance.hpp"

namespace tandem::simd::convex {

struct ContactPoint {
  double distance;  // negative in penetration
  Vector point;     // halfway between the surfaces
  Vector normal;    // from the first solid to the second
};

struct ContactOptions {
  double margin;
  double tolerance;  // of distances
  bool has_multiple_contacts;
};

// Holds scratch space, so each thread has its own.
class Collider {
 public:
  // Appends the contacts that are within the margin: up to four where a face rests on a face, two
  // for an edge on a face, and otherwise one. Returns the direction that best separates the solids.
  Vector collide(const Solid& first, const Solid& second, const ContactOptions& options,
                 Features& features, std::vector<ContactPoint>& contacts);

 private:
  bool clip_features(const Solid& first, const Solid& second, const Vector& normal, double margin,
                     std::vector<ContactPoint>& contacts);

  Polygon reference_, incident_, scratch_;
};

}  // namespace tandem::simd::convex
