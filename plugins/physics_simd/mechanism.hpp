// The parts of a compiled model that stepping needs and that all environments share.
//
// The kinematic tree has one node for each joint, which includes the bodies welded to the joint's
// body. A node's frame has its origin at the joint anchor and the axes of that body. Node 0 is the
// world, and parents precede their children.
//
// A frame is a node, or else a fixed or mocap body whose pose differs between environments. Those
// are numbered after the nodes, and to the dynamics they are the world.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <limits>
#include <vector>

#include "convex/ridges.hpp"
#include "solver_params.hpp"
#include "tandem/abi/physics.h"

namespace tandem::simd {

using Float3 = std::array<float, 3>;
using Float4 = std::array<float, 4>;

// Infinite where there is no limit.
struct Interval {
  float low, high;
};

// A pose in a frame.
struct FramePose {
  int frame;
  Float3 position;
  Float4 quaternion;
};

// The same, while a mechanism is built.
struct LocalPose {
  int frame;
  std::array<mjtNum, 3> position;
  std::array<mjtNum, 4> quaternion;

  // Returns this pose * the local pose.
  LocalPose compose(const mjtNum* local_position, const mjtNum* local_quaternion) const;
  FramePose rounded() const;
};

struct Gear {
  Float3 angular, linear;
};

struct Sphere {
  Float3 centre;
  float radius;
};

struct Node {
  int parent, parent_frame;
  mjtJoint joint;
  int qpos, first_dof, end_dof;
  Float3 offset, axis;  // in the parent's frame
  // The orientation in the parent's frame is cos(angle / 2) * quat0 + sin(angle / 2) * quat0_axis,
  // where angle = qpos - qpos0, and quat0_axis = quat0 * (0, joint axis in this frame). That of a
  // ball joint is quat0 * qpos.
  Float4 quat0, quat0_axis;
  float qpos0;
  bool is_leaf;
  bool is_single_free_body;  // a free joint with no child node
  // Index into State::accumulators. A node's last child shares the node's accumulator.
  int accumulator;
  Sphere bounding_sphere;  // of its shapes, including margins

  bool is_scalar() const { return joint == mjJNT_HINGE || joint == mjJNT_SLIDE; }
  // Where a free or ball joint's rotation starts, in qpos and among the degrees of freedom.
  int quaternion() const { return qpos + (joint == mjJNT_FREE ? 3 : 0); }
  int angular_dof() const { return end_dof - 3; }
};

struct Dof {
  int node;
  bool is_revolute;  // otherwise prismatic
  float stiffness;
  bool has_friction_loss;  // in some environment
  SolverParams friction_params;
  bool is_limited;
  Interval range;  // narrowed by the margin
  SolverParams limit_params;
  Interval actuator_force_range;  // limits the sum over its actuators
  bool has_actuator_gravcomp;     // gravity compensation is part of that sum
};

// A straight part of a spatial tendon.
struct TendonSegment {
  FramePose start, end;
  float scale;  // 1 / the divisor of its pulley
};

// A scalar function of the pose: it has a length, and a row of the Jacobian over several degrees of
// freedom. Tendons come first, in the model's order.
struct Coordinate {
  enum class Kind {
    kLinear,         // sum of coefficients * qpos: a fixed tendon, or one joint
    kPath,           // a spatial tendon
    kBallAngle,      // the angle of a ball joint's rotation
    kPolynomial,     // (first - offsets[0]) - polynomial(second - offsets[1]), of two coordinates
    kJoint,          // gear . velocity of a ball or free joint
    kJointInParent,  // the same, with the gear in the parent's axes
    kSite,           // gear . velocity of a site, in the site's axes
  };
  Kind kind;
  std::vector<int> dofs;  // of its row; one may occur twice
  std::vector<float> coefficients;
  std::vector<TendonSegment> segments;
  int first = -1, second = -1;
  std::array<float, 2> offsets{};
  FramePose site{};
  Gear gear{};  // of a site, in its frame's axes
  // Otherwise its damping would couple branches, and is explicit, as in MuJoCo.
  bool is_on_one_branch = false;
};

// A tendon's spring and damper.
struct TendonSpring {
  int coordinate;
  float stiffness, damping;
  Interval rest_length;
  bool is_cable;  // it only pulls
};

// A constraint on one coordinate.
struct CoordinateConstraint {
  enum class Kind { kEquality, kFrictionLoss, kLimit };
  Kind kind;
  int coordinate;
  SolverParams params;
  Interval range;  // of a limit's length, narrowed by the margin, or of friction's force
};

// A connect or weld equality.
struct Weld {
  std::array<int, 2> bodies;
  std::array<FramePose, 2> ends;  // these are to coincide
  float torque_scale;             // 0 for a connect
  SolverParams params;
};

// A TandemTorqueCurve. By default, no limit.
struct TorqueCurve {
  float stall = std::numeric_limits<float>::infinity(), slope = 0, least = 0, most = stall;
};

struct Actuator {
  int dof;         // of a hinge or slide joint, or else -1
  int coordinate;  // if there is no dof
  bool is_enabled;
  float gear, bias;
  float length_gain, velocity_gain;  // of an affine gain
  float period;                      // of a servo's target on a ball joint, or else 0
  Interval ctrl_range, force_range;
  TorqueCurve driving{}, braking{};

  // d activation / dt = input_rate * (ctrl - leak * activation)
  int activation;  // index, or -1
  float input_rate, leak;
  float activation_step;  // the timestep, or what makes a filter's step exact
  bool acts_early;
  Interval activation_range;
};

// A body in the fluid, as the box that has its inertia.
struct FluidBody {
  int body, node;
  std::array<Float3, 3> axes;
};

// A geom that can collide.
struct Shape {
  int geom;
  mjtGeom type;
  int frame;
  Float3 centre;
  std::array<Float3, 3> axes;
  Float3 size;
  float bounding_radius;
  Float3 box_centre, box_size;  // its bounding box, in its own frame
  int data;                     // index of its height field or hull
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

// A box in a bounding volume hierarchy, in the axes of PairGroup::other_frame. They are stored in
// depth-first order. A leaf holds one shape of that frame, and lists its pairs.
struct BoundingBox {
  Float3 centre, size;
  int end;  // the next box that is not inside this one
  int first_pair, end_pair;
};

// Pairs with the same two frames and condim. Their contacts share slots.
struct PairGroup {
  int node, other;  // other < node
  int other_frame;
  int condim;
  int first_pair, end_pair;  // those that are in no box
  int first_box, end_box;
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
  // Per frame that is no node: its position and quaternion.
  static constexpr int kPoseSize = 7;
  // Per node, if any body has gravcomp: the compensated mass, and its first moment.
  static constexpr int kGravcompSize = 4;
  // Per fluid body: the centre of mass, the viscous coefficients of force and torque, and the
  // quadratic ones of each along its three axes.
  static constexpr int kFluidSize = 11;

  int qpos, qvel, warm_start, activation;
  int state_size;  // what follows changes only at a reset
  int gravity, inertia, armature, damping, friction_loss, dof_invweight;
  int shape_params, pair_friction, gain, wrench_point;
  // A weld has two inverse weights, the translational and the rotational.
  int poses, gravcomp, fluid, constraint_invweight, weld_invweight;
  int size;
};

struct Mechanism {
  Mechanism(const mjModel& m, const TandemBatchArgs& args);

  int node_of(int frame) const { return frame < std::ssize(nodes) ? frame : 0; }
  // Calls `visit(dof, moves_first)` for each degree of freedom that moves one of two frames and not
  // the other. Returns their last common node.
  template <class Visit>
  int for_each_dof_between(int first_frame, int second_frame, Visit visit) const {
    int first = node_of(first_frame);
    int second = node_of(second_frame);
    while (first != second) {
      const bool moves_first = first > second;
      const Node& node = nodes[std::max(first, second)];
      for (int dof = node.end_dof - 1; dof >= node.first_dof; --dof) visit(dof, moves_first);
      (moves_first ? first : second) = node.parent;
    }
    return first;
  }
  // The pose of a body, geom or site in its frame.
  FramePose locate(const mjModel& m, TandemFrame object) const;

  float timestep, impratio;
  bool has_elliptic_cones, is_implicit, is_runge_kutta, has_implicit_damping;
  bool has_gravcomp, has_multiple_contacts, has_motors, step_reads_qvel;
  // The Newton step comes from joint_space-inl.hpp, and not from ABA.
  bool solves_in_joint_space = false;
  int qpos_size, activation_size, noslip_iterations, accumulator_count = 1;
  Float3 wind;
  std::vector<float> spring_qpos;
  std::vector<Node> nodes;
  std::vector<int> placed_bodies;  // of the frames that are no nodes
  std::vector<Dof> dofs;
  std::vector<Coordinate> coordinates;
  std::vector<TendonSpring> tendon_springs;
  std::vector<CoordinateConstraint> coordinate_constraints;
  std::vector<int> damped_coordinates;  // those whose damping may be implicit
  std::vector<Weld> welds;
  std::vector<Actuator> actuators;
  std::vector<FluidBody> fluid_bodies;  // sorted by node
  std::vector<LocalPose> bodies;
  std::vector<HeightField> height_fields;
  std::vector<convex::Hull> hulls;
  std::vector<Shape> shapes;
  std::vector<Pair> pairs;
  std::vector<BoundingBox> bounding_boxes;
  std::vector<PairGroup> groups;  // those with the world first, sorted by node
  std::vector<int> pushed_bodies;
  std::vector<FramePose> frames;
  Layout layout;
};

// The most degrees of freedom that are solved in joint space. Each thread holds their matrix.
inline constexpr int kMaxJointSpaceDofs = 1024;

template <size_t kSize>
std::array<float, kSize> to_floats(const mjtNum* values) {
  std::array<float, kSize> result{};
  for (size_t i = 0; i < kSize; ++i) result[i] = static_cast<float>(values[i]);
  return result;
}

inline std::array<Float3, 3> to_axes(const LocalPose& pose) {
  std::array<mjtNum, 9> rotation{};
  std::array<mjtNum, 9> axes{};
  mju_quat2Mat(rotation.data(), pose.quaternion.data());
  mju_transpose(axes.data(), rotation.data(), 3, 3);
  return {to_floats<3>(&axes[0]), to_floats<3>(&axes[3]), to_floats<3>(&axes[6])};
}

inline Interval to_interval(bool is_limited, const mjtNum* range, double margin = 0) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (!is_limited) return {-kInfinity, kInfinity};
  return {static_cast<float>(range[0] + margin), static_cast<float>(range[1] - margin)};
}

inline bool is_disabled(const mjModel& m, int flags) { return (m.opt.disableflags & flags) != 0; }

inline float unless_disabled(const mjModel& m, int flags, mjtNum value) {
  return is_disabled(m, flags) ? 0 : static_cast<float>(value);
}

}  // namespace tandem::simd
