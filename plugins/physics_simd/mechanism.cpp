#include "mechanism.hpp"

#include <limits>
#include <span>

#include "pairs.hpp"

namespace tandem::simd {
namespace {

constexpr std::array<mjtNum, 4> kIdentityQuaternion{1, 0, 0, 0};

Interval interval(bool is_limited, const mjtNum* range, double margin = 0) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (!is_limited) return {-kInfinity, kInfinity};
  return {static_cast<float>(range[0] + margin), static_cast<float>(range[1] - margin)};
}

float unless_disabled(const mjModel& m, int flags, mjtNum value) {
  return is_disabled(m, flags) ? 0 : static_cast<float>(value);
}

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
  return {.parent = body.node,
          .joint = static_cast<mjtJoint>(m.jnt_type[joint]),
          .qpos = m.jnt_qposadr[joint],
          .first_dof = dof,
          .end_dof = dof + (is_free ? 6 : 1),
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

Dof make_dof(const mjModel& m, ptrdiff_t dof) {
  const ptrdiff_t joint = m.dof_jntid[dof];
  return {.node = static_cast<int>(joint + 1),
          .is_revolute = m.jnt_type[joint] == mjJNT_HINGE || dof - m.jnt_dofadr[joint] >= 3,
          .damping = unless_disabled(m, mjDSBL_DAMPER, m.dof_damping[dof]),
          .stiffness = unless_disabled(m, mjDSBL_SPRING, m.jnt_stiffness[joint]),
          .friction_loss =
              unless_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS, m.dof_frictionloss[dof]),
          .friction_params =
              make_solver_params(m, m.dof_solref + mjNREF * dof, m.dof_solimp + mjNIMP * dof),
          .is_limited = m.jnt_limited[joint] && m.jnt_type[joint] != mjJNT_FREE &&
                        !is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_LIMIT),
          .range = interval(true, m.jnt_range + 2 * joint, m.jnt_margin[joint]),
          .limit_params =
              make_solver_params(m, m.jnt_solref + mjNREF * joint, m.jnt_solimp + mjNIMP * joint),
          .actuator_force_range =
              interval(m.jnt_actfrclimited[joint] && !is_disabled(m, mjDSBL_ACTUATION),
                       m.jnt_actfrcrange + 2 * joint)};
}

Actuator make_actuator(const mjModel& m, ptrdiff_t i) {
  const int group = m.actuator_group[i];
  const bool is_in_disabled_group =
      group >= 0 && group <= 30 && (m.opt.disableactuator & (1 << group)) != 0;
  const bool has_bias = m.actuator_biastype[i] == mjBIAS_AFFINE;
  return {.dof = m.jnt_dofadr[m.actuator_trnid[2 * i]],
          .is_enabled = !is_in_disabled_group && !is_disabled(m, mjDSBL_ACTUATION),
          .gear = static_cast<float>(m.actuator_gear[6 * i]),
          .bias = static_cast<float>(has_bias ? m.actuator_biasprm[mjNBIAS * i] : 0),
          .ctrl_range = interval(m.actuator_ctrllimited[i] && !is_disabled(m, mjDSBL_CLAMPCTRL),
                                 m.actuator_ctrlrange + 2 * i),
          .force_range = interval(m.actuator_forcelimited[i], m.actuator_forcerange + 2 * i)};
}

OutputFrame make_frame(const mjModel& m, const std::vector<LocalPose>& bodies, TandemFrame frame) {
  const ptrdiff_t i = frame.object;
  const LocalPose pose =
      frame.type == TANDEM_OBJECT_GEOM
          ? bodies[m.geom_bodyid[i]].compose(m.geom_pos + 3 * i, m.geom_quat + 4 * i)
      : frame.type == TANDEM_OBJECT_SITE
          ? bodies[m.site_bodyid[i]].compose(m.site_pos + 3 * i, m.site_quat + 4 * i)
          : bodies[i];
  return {pose.node, to_floats<3>(pose.position.data()), to_floats<4>(pose.quaternion.data())};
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
  layout.state_size = layout.size;
  layout.gravity = reserve(3);
  layout.inertia = reserve(Layout::kInertiaSize * mechanism.nodes.size());
  layout.armature = reserve(dofs);
  layout.dof_invweight = reserve(dofs);
  layout.shape_params = reserve(Layout::kShapeParamsSize * mechanism.shapes.size());
  layout.pair_friction = reserve(Layout::kPairFrictionSize * m.npair);
  layout.gain = reserve(Layout::kGainSize * mechanism.actuators.size());
  layout.wrench_point = reserve(3 * mechanism.pushed_bodies.size());
  return layout;
}

}  // namespace

LocalPose LocalPose::compose(const mjtNum* local_position, const mjtNum* local_quaternion) const {
  LocalPose result{node, {}, {}};
  mju_mulPose(result.position.data(), result.quaternion.data(), position.data(), quaternion.data(),
              local_position, local_quaternion);
  return result;
}

Mechanism::Mechanism(const mjModel& m, const TandemBatchArgs& args)
    : timestep(static_cast<float>(m.opt.timestep)),
      impratio(static_cast<float>(std::max(m.opt.impratio, mjMINVAL))),
      has_elliptic_cones(m.opt.cone == mjCONE_ELLIPTIC),
      is_implicit(m.opt.integrator == mjINT_IMPLICITFAST),
      has_implicit_damping(is_implicit),
      qpos_size(static_cast<int>(m.nq)),
      spring_qpos(m.qpos_spring, m.qpos_spring + m.nq),
      pushed_bodies(args.pushed_bodies, args.pushed_bodies + args.pushed_body_count) {
  add_tree(m, *this);
  for (int dof = 0; dof < m.nv; ++dof) {
    dofs.push_back(make_dof(m, dof));
    has_implicit_damping |= dofs.back().damping > 0 && !is_disabled(m, mjDSBL_EULERDAMP);
  }
  for (int i = 0; i < m.nu; ++i) actuators.push_back(make_actuator(m, i));
  for (const TandemFrame frame : std::span(args.frames, args.frame_count)) {
    frames.push_back(make_frame(m, bodies, frame));
  }
  add_pairs(m, std::span(args.contacts, args.contact_count), *this);
  layout = make_layout(m, *this);
}

}  // namespace tandem::simd
