#include "mechanism.hpp"

#include <span>

#include "actuators.hpp"
#include "coordinates.hpp"
#include "equalities.hpp"
#include "pairs.hpp"

namespace tandem::simd {
namespace {

constexpr std::array<mjtNum, 4> kIdentityQuaternion{1, 0, 0, 0};

// `body` is the pose of the joint's body with the joint at qpos0.
Node make_node(const mjModel& m, ptrdiff_t joint, const LocalPose& body) {
  const mjtNum* axis = m.jnt_axis + 3 * joint;
  const LocalPose anchor = body.compose(m.jnt_pos + 3 * joint, kIdentityQuaternion.data());
  std::array<mjtNum, 3> axis_in_parent{};
  std::array<mjtNum, 4> quat0_axis{};
  mju_rotVecQuat(axis_in_parent.data(), axis, anchor.quaternion.data());
  mju_mulQuatAxis(quat0_axis.data(), anchor.quaternion.data(), axis);

  const bool is_free = m.jnt_type[joint] == mjJNT_FREE;
  const int body_id = m.jnt_bodyid[joint];
  const int dof = m.jnt_dofadr[joint];
  return {.parent = body.frame <= m.njnt ? body.frame : 0,
          .parent_frame = body.frame,
          .joint = static_cast<mjtJoint>(m.jnt_type[joint]),
          .qpos = m.jnt_qposadr[joint],
          .first_dof = dof,
          .end_dof = dof + (is_free                           ? 6
                            : m.jnt_type[joint] == mjJNT_BALL ? 3
                                                              : 1),
          .offset = to_floats<3>(anchor.position.data()),
          .axis = to_floats<3>(axis_in_parent.data()),
          .quat0 = to_floats<4>(anchor.quaternion.data()),
          .quat0_axis = to_floats<4>(quat0_axis.data()),
          .qpos0 = static_cast<float>(m.qpos0[m.jnt_qposadr[joint]]),
          .is_leaf = true,
          .is_single_free_body = is_free && m.tree_dofnum[m.dof_treeid[dof]] == 6 &&
                                 m.body_subtreemass[body_id] == m.body_mass[body_id],
          .accumulator = 0,
          .bounding_sphere = {}};
}

void add_tree(const mjModel& m, Mechanism& mechanism) {
  std::vector<Node>& nodes = mechanism.nodes;
  nodes.emplace_back();
  mechanism.bodies.push_back({0, {}, kIdentityQuaternion});
  for (ptrdiff_t body = 1; body < m.nbody; ++body) {
    LocalPose pose = mechanism.bodies[m.body_parentid[body]].compose(m.body_pos + 3 * body,
                                                                     m.body_quat + 4 * body);
    const std::vector<int>& placed = mechanism.placed_bodies;
    if (const auto found = std::find(placed.begin(), placed.end(), body); found != placed.end()) {
      pose = {static_cast<int>(m.njnt + 1 + (found - placed.begin())), {}, kIdentityQuaternion};
    }
    for (ptrdiff_t i = 0; i < m.body_jntnum[body]; ++i) {
      const ptrdiff_t joint = m.body_jntadr[body] + i;
      nodes.push_back(make_node(m, joint, pose));
      pose = {static_cast<int>(joint + 1), {}, kIdentityQuaternion};
      if (nodes.back().joint != mjJNT_FREE) {
        mju_scl3(pose.position.data(), m.jnt_pos + 3 * joint, -1);
      }
    }
    mechanism.bodies.push_back(pose);
  }

  std::vector<size_t> last_child(nodes.size());
  for (size_t i = 1; i < nodes.size(); ++i) last_child[nodes[i].parent] = i;
  for (size_t i = 1; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    node.is_leaf = last_child[i] == 0;
    if (node.parent == 0) continue;
    node.accumulator = nodes[node.parent].accumulator + (last_child[node.parent] == i ? 0 : 1);
    mechanism.accumulator_count = std::max(mechanism.accumulator_count, node.accumulator + 1);
  }
}

// Whether a field of the degree of freedom's joint is positive in the model, or may become so.
bool may_be_positive(const mjModel& m, const TandemBatchArgs& args, TandemField field,
                     const mjtNum* values, ptrdiff_t dof) {
  return values[dof] > 0 ||
         std::any_of(args.parameters, args.parameters + args.parameter_count,
                     [&](TandemParameter one) {
                       return one.field == field && one.object == m.dof_jntid[dof];
                     });
}

Dof make_dof(const mjModel& m, const TandemBatchArgs& args, ptrdiff_t dof) {
  const ptrdiff_t joint = m.dof_jntid[dof];
  const int type = m.jnt_type[joint];
  const bool is_scalar = type == mjJNT_HINGE || type == mjJNT_SLIDE;
  const double mass = tree_mass(m, m.dof_bodyid[dof]);
  return {
      .node = static_cast<int>(joint + 1),
      .is_revolute = type == mjJNT_HINGE || type == mjJNT_BALL || dof - m.jnt_dofadr[joint] >= 3,
      .stiffness = unless_disabled(m, mjDSBL_SPRING, m.jnt_stiffness[joint]),
      .has_friction_loss =
          !is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS) &&
          may_be_positive(m, args, TANDEM_FIELD_FRICTION_LOSS, m.dof_frictionloss, dof),
      .friction_params =
          make_solver_params(m, m.dof_solref + mjNREF * dof, m.dof_solimp + mjNIMP * dof, mass),
      .is_limited =
          m.jnt_limited[joint] && is_scalar && !is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_LIMIT),
      .range = to_interval(true, m.jnt_range + 2 * joint, m.jnt_margin[joint]),
      .limit_params =
          make_solver_params(m, m.jnt_solref + mjNREF * joint, m.jnt_solimp + mjNIMP * joint, mass),
      .actuator_force_range =
          to_interval(m.jnt_actfrclimited[joint] && !is_disabled(m, mjDSBL_ACTUATION),
                      m.jnt_actfrcrange + 2 * joint),
      .has_actuator_gravcomp = m.jnt_actgravcomp[joint]};
}

// MuJoCo leaves out every passive force if both springs and dampers are disabled.
bool has_passive_forces(const mjModel& m) {
  return !is_disabled(m, mjDSBL_SPRING) || !is_disabled(m, mjDSBL_DAMPER);
}

void add_fluid_bodies(const mjModel& m, Mechanism& mechanism) {
  if (!has_passive_forces(m) || (m.opt.density <= 0 && m.opt.viscosity <= 0)) return;
  for (ptrdiff_t body = 1; body < m.nbody; ++body) {
    const LocalPose pose =
        mechanism.bodies[body].compose(m.body_ipos + 3 * body, m.body_iquat + 4 * body);
    if (mechanism.node_of(pose.frame) == 0) continue;
    mechanism.fluid_bodies.push_back({static_cast<int>(body), pose.frame, to_axes(pose)});
  }
  std::stable_sort(mechanism.fluid_bodies.begin(), mechanism.fluid_bodies.end(),
                   [](const FluidBody& a, const FluidBody& b) { return a.node < b.node; });
}

// Conjugate gradients suit the few, brief contacts of a robot with itself. They converge slowly on
// the many, lasting ones of a grasp or a stack, and take no equalities or tendons.
bool needs_joint_space(const mjModel& m, const Mechanism& mechanism) {
  const auto tree = [&](int node) { return m.dof_treeid[mechanism.nodes[node].first_dof]; };
  const bool trees_collide =
      std::any_of(mechanism.groups.begin(), mechanism.groups.end(), [&](const PairGroup& group) {
        return group.other != 0 && tree(group.node) != tree(group.other);
      });
  return (trees_collide && m.nv <= kMaxJointSpaceDofs) || !mechanism.welds.empty() ||
         !mechanism.coordinate_constraints.empty() || !mechanism.damped_coordinates.empty();
}

Layout make_layout(const mjModel& m, const Mechanism& mechanism) {
  Layout layout{};
  const auto reserve = [&](size_t count) {
    layout.size += static_cast<int>(count);
    return layout.size - static_cast<int>(count);
  };
  const size_t dofs = mechanism.dofs.size();
  layout.qpos = reserve(mechanism.qpos_size);
  layout.qvel = reserve(dofs);
  layout.warm_start = reserve(dofs);
  layout.activation = reserve(mechanism.activation_size);
  layout.state_size = layout.size;
  layout.gravity = reserve(3);
  layout.inertia = reserve(Layout::kInertiaSize * mechanism.nodes.size());
  layout.armature = reserve(dofs);
  layout.damping = reserve(dofs);
  layout.friction_loss = reserve(dofs);
  layout.dof_invweight = reserve(dofs);
  layout.shape_params = reserve(Layout::kShapeParamsSize * mechanism.shapes.size());
  layout.pair_friction = reserve(Layout::kPairFrictionSize * m.npair);
  layout.gain = reserve(Layout::kGainSize * mechanism.actuators.size());
  layout.wrench_point = reserve(3 * mechanism.pushed_bodies.size());
  layout.poses = reserve(Layout::kPoseSize * mechanism.placed_bodies.size());
  layout.gravcomp =
      reserve(mechanism.has_gravcomp ? Layout::kGravcompSize * mechanism.nodes.size() : 0);
  layout.fluid = reserve(Layout::kFluidSize * mechanism.fluid_bodies.size());
  layout.constraint_invweight = reserve(mechanism.coordinate_constraints.size());
  layout.weld_invweight = reserve(2 * mechanism.welds.size());
  return layout;
}

}  // namespace

LocalPose LocalPose::compose(const mjtNum* local_position, const mjtNum* local_quaternion) const {
  LocalPose result{frame, {}, {}};
  mju_mulPose(result.position.data(), result.quaternion.data(), position.data(), quaternion.data(),
              local_position, local_quaternion);
  return result;
}

FramePose LocalPose::rounded() const {
  return {frame, to_floats<3>(position.data()), to_floats<4>(quaternion.data())};
}

Mechanism::Mechanism(const mjModel& m, const TandemBatchArgs& args)
    : timestep(static_cast<float>(m.opt.timestep)),
      impratio(static_cast<float>(std::max(m.opt.impratio, mjMINVAL))),
      has_elliptic_cones(m.opt.cone == mjCONE_ELLIPTIC),
      is_implicit(m.opt.integrator == mjINT_IMPLICITFAST),
      is_runge_kutta(m.opt.integrator == mjINT_RK4),
      has_implicit_damping(is_implicit),
      has_gravcomp(has_passive_forces(m) &&
                   !mju_isZero(m.body_gravcomp, static_cast<int>(m.nbody))),
      has_multiple_contacts(!is_disabled(m, mjDSBL_MULTICCD)),
      has_motors(args.motors != nullptr),
      step_reads_qvel(args.step_reads_qvel != 0),
      qpos_size(static_cast<int>(m.nq)),
      activation_size(static_cast<int>(m.na)),
      noslip_iterations(m.opt.noslip_iterations),
      wind(to_floats<3>(m.opt.wind)),
      spring_qpos(m.qpos_spring, m.qpos_spring + m.nq),
      pushed_bodies(args.pushed_bodies, args.pushed_bodies + args.pushed_body_count) {
  for (const TandemParameter& parameter : std::span(args.parameters, args.parameter_count)) {
    if (parameter.field == TANDEM_FIELD_BODY_POSE &&
        std::count(placed_bodies.begin(), placed_bodies.end(), parameter.object) == 0) {
      placed_bodies.push_back(parameter.object);
    }
  }
  add_tree(m, *this);
  for (int dof = 0; dof < m.nv; ++dof) {
    dofs.push_back(make_dof(m, args, dof));
    has_implicit_damping |= !is_disabled(m, mjDSBL_DAMPER | mjDSBL_EULERDAMP) &&
                            may_be_positive(m, args, TANDEM_FIELD_DAMPING, m.dof_damping, dof);
  }
  add_tendons(m, *this);
  add_ball_limits(m, *this);
  add_equalities(m, *this);
  add_actuators(m, *this);
  add_motors(args, *this);
  add_fluid_bodies(m, *this);
  for (const TandemFrame frame : std::span(args.frames, args.frame_count)) {
    frames.push_back(locate(m, frame));
  }
  add_pairs(m, std::span(args.contacts, args.contact_count), *this);
  solves_in_joint_space = needs_joint_space(m, *this);
  layout = make_layout(m, *this);
}

FramePose Mechanism::locate(const mjModel& m, TandemFrame object) const {
  const ptrdiff_t i = object.object;
  const LocalPose pose =
      object.type == TANDEM_OBJECT_GEOM
          ? bodies[m.geom_bodyid[i]].compose(m.geom_pos + 3 * i, m.geom_quat + 4 * i)
      : object.type == TANDEM_OBJECT_SITE
          ? bodies[m.site_bodyid[i]].compose(m.site_pos + 3 * i, m.site_quat + 4 * i)
          : bodies[i];
  return pose.rounded();
}

}  // namespace tandem::simd
