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

// An actuator's columns of the host's `motors`, and the control that follows its delay.
struct MotorState {
  Real strength, delay, previous_ctrl, ctrl;
};

// A Coordinate at the current pose.
struct CoordinateState {
  std::vector<Real> jacobian;  // for each of Coordinate::dofs
  Real length, velocity, acceleration, step;
  Real damping;  // the part that is integrated implicitly
};

// Articulated-body inertia and wrench. The wrench is the negative of the usual bias force.
struct ArticulatedBody {
  SpatialInertia inertia;
  Spatial wrench;
};

// Friction loss, a limit or an equality, on one degree of freedom or one coordinate:
//   force = clamp(weight * (aref - acceleration), min_force, max_force)
struct ScalarConstraint {
  struct Response {
    Real force, hessian;
  };
  HWY_INLINE Response at(Real acceleration) const {
    const Real unclamped = weight * (aref - acceleration);
    const Real force = clamp(unclamped, min_force, max_force);
    return {force, zero_unless(equal(force, unclamped), weight)};
  }

  int index;
  bool is_friction;
  Real weight;  // 1 / R, MuJoCo's efc_D
  Real aref, min_force, max_force;
};

// A slot that holds at most one contact for each lane. Lanes with no contact have zero weight.
// A weld is stored as a contact whose six rows pull as well as push.
struct Contact {
  static constexpr int kWeld = 0;
  int rows() const { return condim == kWeld ? 6 : condim; }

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
        activations(model.activation_size),
        activation_rates(model.actuators.size()),
        motors(model.has_motors ? model.actuators.size() : 0),
        applied_wrenches(model.pushed_bodies.size()),
        nodes(model.nodes.size() + model.placed_bodies.size()),
        dofs(model.dofs.size()),
        coordinates(model.coordinates.size()),
        joint_scratch(model.dofs.size()),
        accumulators(model.accumulator_count),
        shape_centres(model.shapes.size()),
        bounding_centres(model.nodes.size()),
        joint_constraints(2 * model.dofs.size()) {
    for (size_t i = 0; i < coordinates.size(); ++i) {
      coordinates[i].jacobian.resize(model.coordinates[i].dofs.size());
    }
  }

  HWY_INLINE Real scalar(ptrdiff_t index) const { return load(data + index * kLanes); }
  HWY_INLINE Vec3 vector(ptrdiff_t index) const {
    return {scalar(index), scalar(index + 1), scalar(index + 2)};
  }
  HWY_INLINE Vec3 free_position(const Node& node) const {
    return {qpos[node.qpos], qpos[node.qpos + 1], qpos[node.qpos + 2]};
  }
  // Of a free or ball joint.
  HWY_INLINE Quaternion joint_quaternion(const Node& node) const {
    const int i = node.quaternion();
    return normalised({qpos[i], {qpos[i + 1], qpos[i + 2], qpos[i + 3]}});
  }
  HWY_INLINE Vec3 dof_vector(int first_dof, Real DofState::*field) const {
    return {dofs[first_dof].*field, dofs[first_dof + 1].*field, dofs[first_dof + 2].*field};
  }
  // The coordinate's Jacobian times one field of the degrees of freedom.
  HWY_INLINE Real along_coordinate(int coordinate, Real DofState::*field) const {
    const Real* jacobian = coordinates[coordinate].jacobian.data();
    Real sum = 0;
    for (const int dof : mechanism.coordinates[coordinate].dofs) {
      sum += *jacobian++ * dofs[dof].*field;
    }
    return sum;
  }
  HWY_INLINE void add_coordinate_force(int coordinate, Real force) {
    const Real* jacobian = coordinates[coordinate].jacobian.data();
    for (const int dof : mechanism.coordinates[coordinate].dofs) {
      dofs[dof].residual_force += *jacobian++ * force;
    }
  }
  // Returns the slot after the last contact.
  Contact& open_contact(int node, int other, int condim) {
    if (contact_count == std::ssize(contacts)) contacts.emplace_back();
    Contact& contact = contacts[contact_count++];
    contact.node = node;
    contact.other = other;
    contact.condim = condim;
    return contact;
  }
  int node_count() const { return static_cast<int>(mechanism.nodes.size()); }
  int dof_count() const { return static_cast<int>(dofs.size()); }

  const Mechanism& mechanism;
  const float* data = nullptr;  // Block::data
  Mask live{};                  // selected, and not diverged
  std::vector<Real> qpos, ctrl, actuator_forces, activations;
  std::vector<Real> activation_rates;  // for each actuator
  std::vector<MotorState> motors;      // likewise, or empty
  std::vector<Spatial> applied_wrenches;
  std::vector<NodeState> nodes;  // for each frame
  std::vector<DofState> dofs;
  std::vector<CoordinateState> coordinates;
  std::vector<Real> joint_scratch;  // for each degree of freedom
  std::vector<ArticulatedBody> accumulators;
  // World positions of the shapes, and of the nodes' bounding spheres.
  std::vector<Vec3> shape_centres, bounding_centres;
  std::vector<ScalarConstraint> joint_constraints, coordinate_constraints;
  int joint_constraint_count = 0;
  // Ordered as Mechanism::groups, so contacts with the world come first. Welds come last. The
  // vector never shrinks.
  std::vector<Contact> contacts;
  int contact_count = 0, world_contact_count = 0;
  std::vector<Vec3> noslip_forces;  // what noslip adds to each contact's force; empty without it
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

// The degree of freedom's motion subspace S, at a point given from the origin of a frame.
HWY_INLINE Spatial dof_motion(const State& s, int dof, int frame, const Vec3& point) {
  const Dof& model = s.mechanism.dofs[dof];
  const Vec3& axis = s.dofs[dof].axis;
  if (!model.is_revolute) return {{0, 0, 0}, axis};
  return {axis, cross(axis, (s.nodes[frame].origin - s.nodes[model.node].origin) + point)};
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
