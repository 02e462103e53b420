#include "convex/polygon.hpp"

namespace tandem::simd::convex {

std::array<int, 4> largest_quadrilateral(std::span<const Vector> polygon, int anchor) {
  // Of equal areas the first wins, whatever the rounding.
  constexpr double kTie = 1 + 1e-6;
  using Corners = std::array<int, 4>;  // rising; they pass the end by less than one more round
  const int count = static_cast<int>(polygon.size());
  const auto index = [&](int corner) { return corner < count ? corner : corner - count; };
  const auto squared_area = [&](const Corners& c) {
    const Vector area = cross(polygon[index(c[2])] - polygon[c[0]],
                              polygon[index(c[3])] - polygon[index(c[1])]);
    return dot(area, area);
  };
  const int first = std::max(anchor, 0);
  Corners corners{first, first + 1, first + 2, first + 3};
  Corners best = corners;
  double best_area = 0;
  for (; count > 4 && corners[0] < (anchor < 0 ? count : anchor + 1); ++corners[0]) {
    for (int i = 1; i < 4; ++i) corners[i] = std::max(corners[i], corners[i - 1] + 1);
    double area = squared_area(corners);
    const auto advance = [&](int i) {
      Corners next = corners;
      if (++next[i] >= (i == 3 ? corners[0] + count : corners[i + 1])) return false;
      const double next_area = squared_area(next);
      if (next_area <= kTie * area) return false;
      corners = next;
      area = next_area;
      return true;
    };
    for (bool moved = true; moved;) {
      // With an anchor this stops with the last corner, which gives MuJoCo's contacts on a plane.
      moved = advance(3);
      if (!moved && anchor >= 0) break;
      while (advance(2)) moved = true;
      while (advance(1)) moved = true;
    }
    if (area > kTie * best_area) {
      best = corners;
      best_area = area;
    }
  }
  for (int i = 0; i < 4; ++i) best[i] = i < count ? index(best[i]) : -1;
  return best;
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
