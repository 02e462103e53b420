// A model's geoms as rays see them.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <vector>

#include "rotation.hpp"

namespace tandem::tasks {

using Point = std::array<float, 3>;

// A position and a rotation matrix, by rows.
struct RigidTransform {
  // Of a position and a wxyz quaternion.
  static RigidTransform of(const double* position, const double* quaternion);
  RigidTransform operator*(const RigidTransform& other) const;
  RigidTransform inverse() const;

  Vector position{};
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};
};

struct Aabb {
  Point low, high;
};

// A bounding volume hierarchy in depth-first order.
struct Bvh {
  struct Node {
    Aabb box;
    int end;   // the node after its subtree
    int item;  // of a leaf; otherwise -1
  };

  explicit Bvh(const std::vector<Aabb>& items = {});

  std::vector<Node> nodes;
};

struct RayMesh {
  std::vector<std::array<Point, 3>> triangles;
  Bvh bvh;
};

struct RayHeightField {
  int rows = 0, columns = 0;
  float base = 0;              // the depth of the box under it
  std::vector<float> heights;  // [rows, columns]
};

struct RayShape {
  int geom;
  int type;  // an mjtGeom
  Point size;
  float bounding_radius;
  RigidTransform pose;  // in its body
  int body;
  int data = -1;  // its mesh or height field
};

class RayScene {
 public:
  RayScene(const mjModel& m, const std::vector<int>& geoms);

  std::vector<RayShape> fixed;  // the world body's, but for planes and height fields
  Bvh fixed_bvh;
  std::vector<RayShape> others;  // body by body
  std::vector<RayMesh> meshes;
  std::vector<RayHeightField> height_fields;
};

}  // namespace tandem::tasks
