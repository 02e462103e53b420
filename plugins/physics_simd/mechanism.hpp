// A compiled model, flattened to what stepping needs and all environments share.
//
// There is a node for each joint, with the bodies that are welded to it. A node has its origin at
// the joint's anchor, and the axes of the joint's body. Node 0 is the world.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <vector>

#include "softness.hpp"
#include "tandem/abi/physics.h"

namespace tandem::simd {

using Float3 = std::array<float, 3>;
using Float4 = std::array<float, 4>;

// Infinite where there is no limit.
struct Interval {
  float low, high;
};

// A frame that is fixed to a node.
struct Mount {
  int node;
  std::array<mjtNum, 3> position;
  std::array<mjtNum, 4> quaternion;

  // The frame that has this pose within this one.
  Mount nested(const mjtNum* local_position, const mjtNum* local_quaternion) const;
};

struct Sphere {
  Float3 centre;
  float radius;
};

struct Node {
  int parent;
  mjtJoint joint;
  int qpos, first_dof, end_dof;
  Float3 offset, axis;  // in the parent's frame
  // The orientation in the parent is cos(angle / 2) * unturned + sin(angle / 2) * half_turned.
  Float4 unturned, half_turned;
  float reference;  // the joint's position at which it is unturned
  bool is_leaf;
  bool is_lone_body;  // free, with no child
  // Which partial sum a sweep from the leaves keeps it in. A last child shares its parent's.
  int branch;
  Sphere bound;  // holds its shapes
};

struct Dof {
  int node;
  bool turns;  // or slides
  float damping, stiffness;
  float friction_loss;
  Softness friction_softness;
  bool is_limited;
  Interval range;  // less the margin
  Softness limit_softness;
  Interval actuation;
};

struct Actuator {
  int dof;
  bool is_enabled;
  float gear, bias;
  Interval ctrl, force;
};

struct Terrain {
  int rows, columns;
  float half_x, half_y, top, bottom;
  std::vector<float> heights;
};

// A geom that can collide.
struct Shape {
  int geom;
  mjtGeom type;
  int node;
  Float3 centre;
  std::array<Float3, 3> axes;
  Float3 size;
  float reach;  // from the centre
  int terrain;
};

enum class FrictionFrom { kFirst, kSecond, kLarger, kSmaller, kGeometricMean, kPair };

// A contact reading that a pair adds to, and the sign that the force on the group's node has there.
struct Reading {
  int index;
  float sign;
};

// Two shapes that can collide, in the order of their types.
struct Pair {
  int first, second;
  float margin;
  Softness softness;
  float friction_damping;
  FrictionFrom friction_from;
  int element;  // with FrictionFrom::kPair, the index of the <pair>
  std::vector<Reading> readings;
};

// Pairs whose contacts are alike to the solver, and so can share its slots.
struct PairGroup {
  int node, other;  // other < node
  int dimension;
  int first_pair, end_pair;
};

// An environment's own numbers, as the index of the first of each kind.
struct Layout {
  // Per node: mass, first moment, and the inertia's xx, yy, zz, xy, xz and yz about the origin.
  static constexpr int kInertiaSize = 10;
  // Per shape: three frictions, then how readily its body moves.
  static constexpr int kSurfaceSize = 4;
  // Per <pair>: sliding twice, torsional, and rolling twice.
  static constexpr int kPairFrictionSize = 5;
  // Per actuator: the force for a unit of control, of length and of velocity.
  static constexpr int kGainSize = 3;

  int qpos, qvel, warm_start;
  int state_size;  // what follows changes only at a reset
  int gravity, inertia, armature, dof_mobility, surface, pair_friction, gain, push_point;
  int size;
};

struct FrameMount {
  int node;
  Float3 position;
  Float4 quaternion;
};

struct Mechanism {
  Mechanism(const mjModel& m, const TandemBatchArgs& args);

  float timestep, impedance_ratio;
  bool has_elliptic_cones, is_implicit, has_implicit_damping;
  int qpos_size, branches = 1;
  std::vector<float> spring_qpos;
  std::vector<Node> nodes;
  std::vector<Dof> dofs;
  std::vector<Actuator> actuators;
  std::vector<Mount> bodies;
  std::vector<Terrain> terrains;
  std::vector<Shape> shapes;
  std::vector<Pair> pairs;
  std::vector<PairGroup> groups;  // first those with the world, by node
  std::vector<int> pushed_bodies;
  std::vector<FrameMount> frames;
  Layout layout;
};

template <size_t kSize>
std::array<float, kSize> to_floats(const mjtNum* values) {
  std::array<float, kSize> result{};
  for (size_t i = 0; i < kSize; ++i) result[i] = static_cast<float>(values[i]);
  return result;
}

inline bool is_disabled(const mjModel& m, int flags) { return (m.opt.disableflags & flags) != 0; }

}  // namespace tandem::simd
