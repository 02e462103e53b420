// The working state of one block of environments, shared by the stages of a substep.
#if defined(TANDEM_SIMD_STATE_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_STATE_
#undef TANDEM_SIMD_STATE_
#else
#define TANDEM_SIMD_STATE_
#endif

#include <vector>

#include "spatial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

struct NodeState {
  Quaternion orientation;
  Mat3 rotation;
  Vec3 origin;
  Vec3 offset;  // from the parent's origin
  Spatial velocity;
  // Acceleration at qacc = 0, minus gravity. The linear part is the origin's classical
  // acceleration, not the spatial one.
  Spatial bias_acceleration;
  RigidInertia inertia;
  // Applied wrench minus the Newton-Euler inertial wrench at the current qacc. Excludes constraint
  // forces.
  Spatial residual_force;
  Spatial step, step_wrench;  // the change of acceleration, and inertia * step
  Spatial coupled_wrench;     // from coupled contacts
  bool is_coupled;            // its subtree has a coupled contact
};

struct DofState {
  Real velocity, acceleration;
  Vec3 axis;
  Real residual_force;  // actuator and passive forces, minus armature * acceleration
  Real armature;
  Real damping;                               // the part that is integrated implicitly
  Real constraint_force, constraint_hessian;  // from its limit and friction loss
  // Set by aba_backward, from the motion subspace S and the articulated inertia I and wrench p:
  //   U = I S,  D = S^T U + joint inertia,  u = S^T p + joint force
  Spatial aba_gain;      // -U / D
  Real inverse_pivot;    // 1 / D
  Real partial_step;     // u / D
  Real cg_partial_step;  // u / D for the wrenches of conjugate gradients
  Real step;             // the change of acceleration
};

// Articulated-body inertia and wrench. The wrench is the negative of the usual bias force.
struct ArticulatedBody {
  SpatialInertia inertia;
  Spatial wrench;
};

// Friction loss or a joint limit: force = clamp(weight * (aref - qacc), min_force, max_force).
struct JointConstraint {
  int dof;
  Real weight;  // 1 / R, MuJoCo's efc_D
  Real aref, min_force, max_force;
};

// A slot that holds at most one contact for each lane. Lanes with no contact have zero weight.
struct Contact {
  int node, other, condim;
  Real pair;         // index into Mechanism::pairs
  Vec3 point;        // from the node's origin
  Vec3 other_point;  // from the other node's origin
  // The Jacobian J with respect to the relative motion at the point. Rows 0 to 2 are linear
  // (normal, two tangents), and rows 3 to 5 angular (torsion, rolling twice). Each is scaled by its
  // friction coefficient, which makes the cone isotropic; the normal by mu if the cone is elliptic.
  std::array<Vec3, 6> jacobian;
  Real weight;  // 1 / R of the scaled rows
  Real mu;      // sliding friction / sqrt(impratio)
  // J a - aref, and J step.
  std::array<Real, 6> residual, residual_step;
};

struct State {
  explicit State(const Mechanism& model)
      : mechanism(model),
        qpos(model.qpos_size),
        ctrl(model.actuators.size()),
        actuator_forces(model.actuators.size()),
        applied_wrenches(model.pushed_bodies.size()),
        nodes(model.nodes.size()),
        dofs(model.dofs.size()),
        accumulators(model.accumulator_count),
        shape_centres(model.shapes.size()),
        bounding_centres(model.nodes.size()),
        joint_constraints(2 * model.dofs.size()) {}

  HWY_INLINE Real scalar(ptrdiff_t index) const { return load(data + index * kLanes); }
  HWY_INLINE Vec3 vector(ptrdiff_t index) const {
    return {scalar(index), scalar(index + 1), scalar(index + 2)};
  }
  HWY_INLINE Vec3 free_position(const Node& node) const {
    return {qpos[node.qpos], qpos[node.qpos + 1], qpos[node.qpos + 2]};
  }
  HWY_INLINE Quaternion free_orientation(const Node& node) const {
    const int i = node.qpos + 3;
    return normalised({qpos[i], {qpos[i + 1], qpos[i + 2], qpos[i + 3]}});
  }
  HWY_INLINE Vec3 dof_vector(int first_dof, Real DofState::*field) const {
    return {dofs[first_dof].*field, dofs[first_dof + 1].*field, dofs[first_dof + 2].*field};
  }
  int node_count() const { return static_cast<int>(nodes.size()); }
  int dof_count() const { return static_cast<int>(dofs.size()); }

  const Mechanism& mechanism;
  const float* data = nullptr;  // Block::data
  Mask live{};                  // selected, and not diverged
  std::vector<Real> qpos, ctrl, actuator_forces;
  std::vector<Spatial> applied_wrenches;
  std::vector<NodeState> nodes;
  std::vector<DofState> dofs;
  std::vector<ArticulatedBody> accumulators;
  // World positions of the shapes, and of the nodes' bounding spheres.
  std::vector<Vec3> shape_centres, bounding_centres;
  std::vector<JointConstraint> joint_constraints;
  int joint_constraint_count = 0;
  // Ordered as Mechanism::groups, so contacts with the world come first. The vector never shrinks.
  std::vector<Contact> contacts;
  int contact_count = 0, world_contact_count = 0;
};

// motion + S * amount, where S is [axis; 0] if angular, and otherwise [0; axis].
HWY_INLINE Spatial add_along_axis(const Spatial& motion, bool is_angular, const Vec3& axis,
                                  Real amount) {
  if (is_angular) return {motion.angular + amount * axis, motion.linear};
  return {motion.angular, motion.linear + amount * axis};
}

// S^T wrench
HWY_INLINE Real project_on_axis(const Spatial& wrench, bool is_angular, const Vec3& axis) {
  return is_angular ? dot(axis, wrench.angular) : dot(axis, wrench.linear);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
