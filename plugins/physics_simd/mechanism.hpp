// The parts of a compiled model that stepping needs and that all environments share.
//
// The kinematic tree has one node for each joint, which includes the bodies welded to the joint's
// body. A node's frame has its origin at the joint anchor and the axes of that body. Node 0 is the
// world, and parents precede their children.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <vector>

#include "solver_params.hpp"
#include "tandem/abi/physics.h"

namespace tandem::simd {

using Float3 = std::array<float, 3>;
using Float4 = std::array<float, 4>;

// Infinite where there is no limit.
struct Interval {
  float low, high;
};

// A pose in a node's frame.
struct LocalPose {
  int node;
  std::array<mjtNum, 3> position;
  std::array<mjtNum, 4> quaternion;

  // Returns this pose * the local pose.
  LocalPose compose(const mjtNum* local_position, const mjtNum* local_quaternion) const;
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
  // The orientation in the parent's frame is cos(angle / 2) * quat0 + sin(angle / 2) * quat0_axis,
  // where angle = qpos - qpos0, and quat0_axis = quat0 * (0, joint axis in this frame).
  Float4 quat0, quat0_axis;
  float qpos0;
  bool is_leaf;
  bool is_single_free_body;  // a free joint with no child node
  // Index into State::accumulators. A node's last child shares the node's accumulator.
  int accumulator;
  Sphere bounding_sphere;  // of its shapes, including margins
};

struct Dof {
  int node;
  bool is_revolute;  // otherwise prismatic
  float damping, stiffness;
  float friction_loss;
  SolverParams friction_params;
  bool is_limited;
  Interval range;  // narrowed by the margin
  SolverParams limit_params;
  Interval actuator_force_range;  // limits the sum over its actuators
};

struct Actuator {
  int dof;
  bool is_enabled;
  float gear, bias;
  Interval ctrl_range, force_range;
};

struct HeightField {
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
  float bounding_radius;
  int height_field;  // index, if the type is mjGEOM_HFIELD
};

// How a pair's friction follows from its two geoms, or from an explicit <pair>.
enum class FrictionMix { kFirst, kSecond, kMax, kMin, kGeometricMean, kPair };

// An entry of the contact outputs that a pair contributes to. `sign` multiplies the force on
// PairGroup::node.
struct ContactSensor {
  int index;
  float sign;
};

// Two shapes that can collide, ordered by geom type.
struct Pair {
  int first, second;
  float margin;
  SolverParams solver_params;
  float friction_damping;
  FrictionMix friction_mix;
  int pair_id;  // index of the <pair>, with FrictionMix::kPair
  std::vector<ContactSensor> sensors;
};

// Pairs with the same two nodes and condim. Their contacts share slots.
struct PairGroup {
  int node, other;  // other < node
  int condim;
  int first_pair, end_pair;
};

// Offsets into an environment's data: its state, then its model constants.
struct Layout {
  // Per node: mass, first moment, and the inertia's xx, yy, zz, xy, xz and yz about the origin.
  static constexpr int kInertiaSize = 10;
  // Per shape: sliding, torsional and rolling friction, then its body's translational invweight0.
  static constexpr int kShapeParamsSize = 4;
  // Per <pair>: sliding twice, torsional, and rolling twice.
  static constexpr int kPairFrictionSize = 5;
  // Per actuator: gainprm[0], biasprm[1] and biasprm[2], which multiply ctrl, length and velocity.
  static constexpr int kGainSize = 3;

  int qpos, qvel, warm_start;
  int state_size;  // what follows changes only at a reset
  int gravity, inertia, armature, dof_invweight, shape_params, pair_friction, gain, wrench_point;
  int size;
};

struct OutputFrame {
  int node;
  Float3 position;
  Float4 quaternion;
};

struct Mechanism {
  Mechanism(const mjModel& m, const TandemBatchArgs& args);

  float timestep, impratio;
  bool has_elliptic_cones, is_implicit, has_implicit_damping;
  int qpos_size, accumulator_count = 1;
  std::vector<float> spring_qpos;
  std::vector<Node> nodes;
  std::vector<Dof> dofs;
  std::vector<Actuator> actuators;
  std::vector<LocalPose> bodies;
  std::vector<HeightField> height_fields;
  std::vector<Shape> shapes;
  std::vector<Pair> pairs;
  std::vector<PairGroup> groups;  // those with the world first, sorted by node
  std::vector<int> pushed_bodies;
  std::vector<OutputFrame> frames;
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
