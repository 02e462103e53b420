// Properties of the scalar geometry behind the simd engine's convex collisions.
#include <fmt/format.h>

#include "convex/collider.hpp"
#include "physics/plain.hpp"
#include "support/helpers.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::simd::convex {
namespace {

Vector random_direction(sdk::Random& random) {
  return normalised({random.normal(), random.normal(), random.normal()});
}

// Points on an ellipsoid, or on the rims of a cylinder, whose flat faces have many vertices.
Hull random_hull(int vertices, bool is_round, sdk::Random& random) {
  std::string points;
  for (int i = 0; i < vertices; ++i) {
    Vector point = random_direction(random);
    if (!is_round) point = normalised({point.x, point.y, 0}) + (i % 2 - 0.5) * Vector{0, 0, 1};
    points += fmt::format("{} {} {} ", 0.1 * point.x, 0.15 * point.y, 0.07 * point.z);
  }
  const TestFolder folder;
  const PlainMujoco plain(folder.write(
      "hull.xml", "<mujoco><asset><mesh name='m' vertex='" + points +
                      "'/></asset><worldbody><geom type='mesh' mesh='m'/></worldbody></mujoco>"));
  return {*plain.m, 0};
}

TEST(Convex, AHullsTableGivesAVertexThatNoNeighbourExceeds) {
  sdk::Random random(1);
  for (const int vertices : {6, 50, 2000}) {
    for (const bool is_round : {true, false}) {
      const Hull hull = random_hull(vertices, is_round, random);
      std::vector<Vector> directions;
      for (int i = 0; i < 27; ++i) {
        const int y = i / 3 % 3, z = i / 9;
        directions.push_back({i % 3 - 1.0, y - 1.0, z - 1.0});
      }
      for (int i = 0; i < 500; ++i) directions.push_back(random_direction(random));
      std::vector<Vector> found;
      for (const Vector& direction : directions)
        found.push_back(hull.vertex(hull.support(direction)));
      for (size_t i = 0; i < found.size(); ++i) {
        double furthest = -HUGE_VAL;
        for (const Vector& other : found) furthest = std::max(furthest, dot(other, directions[i]));
        for (const Hull::Corner& corner : hull.corners(hull.support(directions[i]))) {
          furthest = std::max(furthest, dot(hull.vertex(corner.next), directions[i]));
        }
        ASSERT_NEAR(dot(found[i], directions[i]), furthest, 1e-7);
      }
    }
  }
}

// The signed distance is the largest gap between the solids along any direction.
TEST(Convex, TheSeparationIsTheBestOfAllDirectionsFromAColdOrAWarmStart) {
  sdk::Random random(2);
  const Hull hull = random_hull(60, true, random);
  constexpr std::array kTypes{mjGEOM_CAPSULE, mjGEOM_ELLIPSOID, mjGEOM_CYLINDER, mjGEOM_BOX,
                              mjGEOM_MESH};
  const auto random_solid = [&](int first_type) {
    const Vector x = random_direction(random);
    const Vector y = normalised(cross(x, random_direction(random)));
    return Solid{
        kTypes[first_type + random.below(5 - first_type)],
        {random.uniform(0.05, 0.15), random.uniform(0.05, 0.15), random.uniform(0.05, 0.15)},
        0.1 * random_direction(random),
        {x, y, cross(x, y)},
        &hull};
  };
  int overlapping = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Solid first = random_solid(0);
    Solid second = random_solid(1);
    second.position = first.position + random.uniform(0.1, 0.3) * random_direction(random);
    Features features;
    for (int step = 0; step < 3; ++step) {
      const Separation found = find_separation(first, second, HUGE_VAL, 1e-6, features);
      const auto gap = [&](const Vector& direction) {
        return -dot(direction, support(first, second, direction).point);
      };
      ASSERT_NEAR(gap(found.normal), found.distance, 2e-4) << trial;
      for (int i = 0; i < 50; ++i) {
        const double spread = i < 25 ? 0.1 : 10;
        ASSERT_LT(gap(normalised(found.normal + spread * random_direction(random))),
                  found.distance + 3e-4)
            << trial;
      }
      overlapping += found.distance < 0 ? 1 : 0;
      second.position = second.position + 1e-4 * random_direction(random);
    }
  }
  EXPECT_GT(overlapping, 600);
  EXPECT_LT(overlapping, 2400);
}

TEST(Convex, ConcentricSolidsPartAlongTheirShallowestAxis) {
  const Rotation identity{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const Solid box{mjGEOM_BOX, {0.3, 0.1, 0.2}, {}, identity};
  for (const mjtGeom type : {mjGEOM_SPHERE, mjGEOM_CAPSULE, mjGEOM_CYLINDER, mjGEOM_BOX}) {
    Features features;
    const Solid inner{type, {0.05, 0.05, 0.05}, {}, identity};
    const Separation found = find_separation(inner, box, 0, 1e-6, features);
    EXPECT_NEAR(found.distance - inner.radius(), -0.15, 1e-5) << type;
    EXPECT_NEAR(std::abs(found.normal.y), 1, 1e-4) << type;
  }
}

TEST(Convex, ClippingKeepsTheOverlapAndItsQuadrilateralSpansIt) {
  const Polygon square{{1, 1, 0}, {-1, 1, 0}, {-1, -1, 0}, {1, -1, 0}};
  Polygon scratch;
  Polygon same = square;
  clip(square, {0, 0, 1}, same, scratch);
  EXPECT_EQ(same.size(), 4);

  Polygon segment{{-3, 0, 3}, {0.5, 0, -0.5}};
  clip(square, {0, 0, 1}, segment, scratch);
  ASSERT_EQ(segment.size(), 2);
  EXPECT_NEAR(std::max(segment[0].z, segment[1].z), 1, 1e-4);

  const double radius = std::sqrt(2.0);
  Polygon octagon{{radius, 0, 0}, {0, radius, 0}, {-radius, 0, 0}, {0, -radius, 0}};
  clip(square, {0, 0, 1}, octagon, scratch);
  ASSERT_EQ(octagon.size(), 8);
  const auto [a, b, c, d] = balanced_quadrilateral(octagon);
  EXPECT_NEAR(norm(octagon[a] + octagon[c]) + norm(octagon[b] + octagon[d]), 0, 1e-3);
  EXPECT_NEAR(dot(octagon[a], octagon[b]), 0, 1e-3);
}

}  // namespace
}  // namespace tandem::simd::convex
