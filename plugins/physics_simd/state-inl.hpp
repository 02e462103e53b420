// Everything that the stages of a substep hand to one another, for one block of environments.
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
  Axes axes;
  Vec3 origin;
  Vec3 offset;  // from the parent's origin
  Spatial velocity;
  Spatial drift;  // its acceleration were no joint to accelerate, less gravity
  RigidInertia inertia;
  Spatial surplus;            // the wrench that the joints' accelerations leave unspent
  Spatial step, step_wrench;  // the solver's change of acceleration, and what that takes
  Spatial load;               // from contacts with other nodes
  bool is_coupled;            // it, or a node beyond it, has such a contact
};

struct DofState {
  Real velocity, acceleration;
  Vec3 axis;
  Real surplus;  // as a node's
  Real armature;
  Real damping;           // what the integrator takes implicitly
  Real force, stiffness;  // of its constraints
  // What eliminating it leaves for the sweep from the root.
  Spatial coupling;
  Real compliance, drive, probe;
  Real step;
};

// A subtree, as its parent feels it.
struct Articulated {
  Inertia inertia;
  Spatial wrench;
};

// Friction loss or a limit: the force is weight * (target - acceleration), from low to high.
struct JointRow {
  int dof;
  Real weight, target, low, high;
};

// A slot with at most one contact of each lane. A lane that has none has no weight.
struct Contact {
  int node, other, dimension;
  Real pair;
  Vec3 point;        // from the node's origin
  Vec3 other_point;  // from the other's
  // Normal, two tangents, then the axes of torsion and rolling; scaled to make the cone round.
  std::array<Vec3, 6> rows;
  Real weight, cone_slope;
  // The rows' accelerations less their references, and the change of that for a whole step.
  std::array<Real, 6> residual, rate;
};

struct State {
  explicit State(const Mechanism& model)
      : mechanism(model),
        qpos(model.qpos_size),
        ctrl(model.actuators.size()),
        actuator_forces(model.actuators.size()),
        pushes(model.pushed_bodies.size()),
        nodes(model.nodes.size()),
        dofs(model.dofs.size()),
        branches(model.branches),
        centres(model.shapes.size()),
        bounds(model.nodes.size()),
        rows(2 * model.dofs.size()) {}

  HWY_INLINE Real number(ptrdiff_t index) const { return load(numbers + index * kLanes); }
  HWY_INLINE Vec3 vector(ptrdiff_t index) const {
    return {number(index), number(index + 1), number(index + 2)};
  }
  HWY_INLINE Vec3 free_position(const Node& node) const {
    return {qpos[node.qpos], qpos[node.qpos + 1], qpos[node.qpos + 2]};
  }
  HWY_INLINE Quaternion free_orientation(const Node& node) const {
    const int i = node.qpos + 3;
    return normalised({qpos[i], {qpos[i + 1], qpos[i + 2], qpos[i + 3]}});
  }
  HWY_INLINE Vec3 three(int first_dof, Real DofState::*field) const {
    return {dofs[first_dof].*field, dofs[first_dof + 1].*field, dofs[first_dof + 2].*field};
  }
  int node_count() const { return static_cast<int>(nodes.size()); }
  int dof_count() const { return static_cast<int>(dofs.size()); }

  const Mechanism& mechanism;
  const float* numbers = nullptr;  // the block's
  Mask live{};                     // chosen, and not diverged
  std::vector<Real> qpos, ctrl, actuator_forces;
  std::vector<Spatial> pushes;
  std::vector<NodeState> nodes;
  std::vector<DofState> dofs;
  std::vector<Articulated> branches;
  std::vector<Vec3> centres, bounds;  // of shapes, and of nodes' bounds, in the world
  std::vector<JointRow> rows;
  int row_count = 0;
  // In the order of the mechanism's groups, so those with the world come first. It only grows.
  std::vector<Contact> contacts;
  int contact_count = 0, world_contact_count = 0;
};

// Adds a motion along or about a degree of freedom's axis.
HWY_INLINE Spatial add_along(const Spatial& motion, bool turns, const Vec3& axis, Real amount) {
  if (turns) return {motion.angular + amount * axis, motion.linear};
  return {motion.angular, motion.linear + amount * axis};
}

HWY_INLINE Real part_along(const Spatial& wrench, bool turns, const Vec3& axis) {
  return turns ? dot(axis, wrench.angular) : dot(axis, wrench.linear);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
