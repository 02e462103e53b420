#include "convex/polygon.hpp"

#include <algorithm>

namespace tandem::simd::convex {
namespace {

// A quadrilateral whose corners move along a polygon while its area grows. They are in rising
// order, and count on past the polygon's end.
class CornerSearch {
 public:
  CornerSearch(std::span<const Vector> polygon, const Quadrilateral& start)
      : polygon_(polygon),
        count_(static_cast<int>(polygon.size())),
        corners_(start),
        area_(count_ > 4 ? squared_area(start) : 0) {}

  bool move(int corner, int step) {
    // Of equal areas the first wins, whatever the rounding.
    constexpr double kTie = 1 + 1e-6;
    Quadrilateral next = corners_;
    next[corner] += step;
    if (count_ <= 4 || next[0] >= next[1] || next[1] >= next[2] || next[2] >= next[3] ||
        next[3] >= next[0] + count_) {
      return false;
    }
    const double area = squared_area(next);
    if (!(area > kTie * area_)) return false;
    corners_ = next;
    area_ = area;
    return true;
  }

  Quadrilateral indices() const {
    Quadrilateral result{};
    for (int i = 0; i < 4; ++i) result[i] = i < count_ ? index(corners_[i]) : -1;
    return result;
  }

 private:
  int index(int corner) const { return (corner + count_) % count_; }
  double squared_area(const Quadrilateral& c) const {
    const Vector area = cross(polygon_[index(c[2])] - polygon_[index(c[0])],
                              polygon_[index(c[3])] - polygon_[index(c[1])]);
    return dot(area, area);
  }

  std::span<const Vector> polygon_;
  int count_;
  Quadrilateral corners_;
  double area_;
};

}  // namespace

// Opposite corners start opposite each other, and move in turn against the same diagonal.
Quadrilateral balanced_quadrilateral(std::span<const Vector> polygon) {
  const int count = std::max(static_cast<int>(polygon.size()), 4);
  CornerSearch search(polygon, {0, count / 4, count / 2, count / 2 + count / 4});
  for (int round = 0; round < 2; ++round) {
    for (const int corner : {1, 3, 0, 2}) {
      while (search.move(corner, 1)) continue;
      while (search.move(corner, -1)) continue;
    }
  }
  return search.indices();
}

Quadrilateral anchored_quadrilateral(std::span<const Vector> polygon, int anchor) {
  CornerSearch search(polygon, {anchor, anchor + 1, anchor + 2, anchor + 3});
  while (search.move(3, 1)) {
    while (search.move(2, 1)) continue;
    while (search.move(1, 1)) continue;
  }
  return search.indices();
}

void clip(std::span<const Vector> window, const Vector& normal, Polygon& clipped,
          Polygon& scratch) {
  // Edges that coincide up to rounding do not cut each other. In lengths of the window's edge.
  constexpr double kSlack = 1e-5;
  const bool is_segment = clipped.size() == 2;
  Vector start = window.back();
  for (const Vector& end : window) {
    if (clipped.empty()) return;
    const Vector inward = cross(normal, end - start);
    const double offset = dot(inward, start) - kSlack * dot(inward, inward);
    start = end;
    scratch.clear();
    Vector from = clipped.back();
    double from_depth = dot(inward, from) - offset;
    for (const Vector& to : clipped) {
      const double depth = dot(inward, to) - offset;
      // A segment is traversed both ways, but crosses once.
      if ((depth < 0) != (from_depth < 0) && !(is_segment && depth < 0)) {
        scratch.push_back(from + from_depth / (from_depth - depth) * (to - from));
      }
      if (depth >= 0) scratch.push_back(to);
      from = to;
      from_depth = depth;
    }
    clipped.swap(scratch);
  }
}

}  // namespace tandem::simd::convex
