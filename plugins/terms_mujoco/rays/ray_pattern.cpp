#include "ray_pattern.hpp"

#include <algorithm>
#include <numeric>

namespace tandem::tasks {
namespace {

void append(RayPattern::Lists& lists, const Vector& vector) {
  for (int i = 0; i < 3; ++i) lists[i].push_back(static_cast<float>(vector[i]));
}

}  // namespace

RayPattern::RayPattern(const std::vector<Ray>& rays, int columns, double range)
    : places(rays.size()) {
  std::vector<int> order(rays.size());
  std::iota(order.begin(), order.end(), 0);
  const auto tile = [columns](int ray) { return std::pair(ray / columns / 4, ray % columns / 4); };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return tile(a) < tile(b); });
  std::vector<Ray> sorted;
  for (const int ray : order) {
    places[ray] = static_cast<int>(sorted.size());
    sorted.push_back(rays[ray]);
  }
  while (sorted.size() % kPacket != 0) sorted.push_back(sorted.back());

  for (const Ray& ray : rays) factors.push_back(static_cast<float>(ray.factor));
  for (const Ray& ray : sorted) {
    append(origins, ray.origin);
    append(directions, ray.direction);
    lengths.push_back(static_cast<float>(range) / static_cast<float>(ray.factor));
    reach = std::max(reach, static_cast<float>(lengths.back() + mju_norm3(ray.origin.data())));
  }
  for (size_t first = 0; first < sorted.size() || cones.spreads.size() % kPacket != 0;
       first += kPacket) {
    add_cone(std::span(sorted).subspan(std::min(first, sorted.size() - kPacket), kPacket));
  }
}

void RayPattern::add_cone(std::span<const Ray> packet) {
  constexpr double kAngleMargin = 1e-3;  // for the rounding of the cone's test
  Vector apex{};
  Vector axis{};
  for (const Ray& ray : packet) {
    mju_addToScl3(apex.data(), ray.origin.data(), 1.0 / kPacket);
    mju_addTo3(axis.data(), ray.direction.data());
  }
  mju_normalize3(axis.data());
  double cosine = 1;
  double spread = 0;
  for (const Ray& ray : packet) {
    cosine = std::min(cosine, mju_dot3(axis.data(), ray.direction.data()));
    spread = std::max(spread, mju_dist3(apex.data(), ray.origin.data()));
  }
  const double angle = std::min(std::acos(std::max(cosine, -1.0)) + kAngleMargin, mjPI);
  append(cones.apexes, apex);
  append(cones.axes, axis);
  cones.cosines.push_back(static_cast<float>(std::cos(angle)));
  cones.sines.push_back(static_cast<float>(std::sin(angle)));
  cones.spreads.push_back(static_cast<float>(spread));
}

}  // namespace tandem::tasks
