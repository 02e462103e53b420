#include "constants.hpp"

namespace tandem::simd {
namespace {

LocalPose inertial_frame(const mjModel& m, const Mechanism& mechanism, ptrdiff_t body) {
  return mechanism.bodies[body].compose(m.body_ipos + 3 * body, m.body_iquat + 4 * body);
}

// Adds a body's mass, first moment and inertia about the node's origin (parallel-axis theorem).
void add_inertia(const LocalPose& frame, double mass, const mjtNum* principal, mjtNum* sum) {
  constexpr std::array<std::array<int, 2>, 6> kEntries{
      {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  const std::array<mjtNum, 3>& centre = frame.position;
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), frame.quaternion.data());
  sum[0] += mass;
  mju_addToScl3(sum + 1, centre.data(), mass);
  mjtNum* entry = sum + 4;
  for (const auto [i, j] : kEntries) {
    for (int k = 0; k < 3; ++k) *entry += rotation[3 * i + k] * principal[k] * rotation[3 * j + k];
    if (i == j) *entry += mass * mju_dot3(centre.data(), centre.data());
    *entry++ -= mass * centre[i] * centre[j];
  }
}

// Between a very light body and a heavy one, a joint's effective inertia 1 / (M^-1)_ii is a small
// difference of numbers near M_ii, which float32 cannot resolve. Added armature raises it to M_ii /
// 10,000.
mjtNum conditioned_armature(const mjModel& m, ptrdiff_t dof) {
  constexpr mjtNum kMaxRatio = 1e4;
  if (m.jnt_type[m.dof_jntid[dof]] == mjJNT_FREE) return m.dof_armature[dof];
  return m.dof_armature[dof] + std::max(0.0, m.dof_M0[dof] / kMaxRatio - 1 / m.dof_invweight0[dof]);
}

// MuJoCo's estimate of J M^-1 J^T for the coordinate of a constraint.
mjtNum coordinate_invweight(const mjModel& m, const Mechanism& mechanism, int index) {
  if (index < 0) return 0;
  if (index < m.ntendon) return m.tendon_invweight0[index];
  const Coordinate& coordinate = mechanism.coordinates[index];
  if (coordinate.kind != Coordinate::Kind::kPolynomial) return m.dof_invweight0[coordinate.dofs[0]];
  return coordinate_invweight(m, mechanism, coordinate.first) +
         coordinate_invweight(m, mechanism, coordinate.second);
}

void write_invweights(const mjModel& m, const Mechanism& mechanism, Lane lane) {
  lane.write(mechanism.layout.dof_invweight, m.dof_invweight0, m.nv);
  ptrdiff_t index = mechanism.layout.constraint_invweight;
  for (const CoordinateConstraint& constraint : mechanism.coordinate_constraints) {
    lane[index++] = static_cast<float>(coordinate_invweight(m, mechanism, constraint.coordinate));
  }
  index = mechanism.layout.weld_invweight;
  for (const Weld& weld : mechanism.welds) {
    for (const int kind : {0, 1}) {
      lane[index++] = static_cast<float>(m.body_invweight0[2 * weld.bodies[0] + kind] +
                                         m.body_invweight0[2 * weld.bodies[1] + kind]);
    }
  }
}

void write_masses(const mjModel& m, const Mechanism& mechanism, Lane lane) {
  const size_t nodes = mechanism.nodes.size();
  std::vector<mjtNum> inertias(Layout::kInertiaSize * nodes);
  std::vector<mjtNum> compensated(mechanism.has_gravcomp ? Layout::kGravcompSize * nodes : 0);
  for (ptrdiff_t body = 1; body < m.nbody; ++body) {
    const LocalPose frame = inertial_frame(m, mechanism, body);
    const ptrdiff_t node = mechanism.node_of(frame.frame);
    add_inertia(frame, m.body_mass[body], m.body_inertia + 3 * body,
                &inertias[Layout::kInertiaSize * node]);
    if (!mechanism.has_gravcomp) continue;
    mjtNum* sum = &compensated[Layout::kGravcompSize * node];
    const mjtNum mass = m.body_gravcomp[body] * m.body_mass[body];
    sum[0] += mass;
    mju_addToScl3(sum + 1, frame.position.data(), mass);
  }
  lane.write(mechanism.layout.inertia, inertias.data(), std::ssize(inertias));
  lane.write(mechanism.layout.gravcomp, compensated.data(), std::ssize(compensated));
}

// The drag on the box of sides l that has the body's inertia. With their mean d:
//   force_x  = -3 pi d viscosity v_x  - density l_y l_z |v_x| v_x / 2
//   torque_x = -pi d^3 viscosity w_x  - density l_x (l_y^4 + l_z^4) |w_x| w_x / 64
std::array<mjtNum, Layout::kFluidSize> fluid_constants(const mjModel& m, const Mechanism& mechanism,
                                                       ptrdiff_t body) {
  std::array<mjtNum, Layout::kFluidSize> constants{};
  if (m.body_mass[body] < mjMINVAL) return constants;
  mju_copy3(constants.data(), inertial_frame(m, mechanism, body).position.data());
  const mjtNum* inertia = m.body_inertia + 3 * body;
  std::array<mjtNum, 3> sides{};
  for (int i = 0; i < 3; ++i) {
    const mjtNum excess = inertia[(i + 1) % 3] + inertia[(i + 2) % 3] - inertia[i];
    sides[i] = std::sqrt(6 * std::max(excess, mjMINVAL) / m.body_mass[body]);
  }
  const mjtNum diameter = (sides[0] + sides[1] + sides[2]) / 3;
  const mjtNum viscosity = std::max(m.opt.viscosity, 0.0);
  const mjtNum density = std::max(m.opt.density, 0.0);
  constants[3] = 3 * mjPI * diameter * viscosity;
  constants[4] = mjPI * std::pow(diameter, 3) * viscosity;
  for (int i = 0; i < 3; ++i) {
    const mjtNum y = sides[(i + 1) % 3];
    const mjtNum z = sides[(i + 2) % 3];
    constants[5 + i] = density * y * z / 2;
    constants[8 + i] = density * sides[i] * (std::pow(y, 4) + std::pow(z, 4)) / 64;
  }
  return constants;
}

}  // namespace

void write_constants(const mjModel& m, const Mechanism& mechanism, Lane lane) {
  const Layout& layout = mechanism.layout;
  const std::array<mjtNum, 3> zeros{};
  lane.write(layout.gravity, is_disabled(m, mjDSBL_GRAVITY) ? zeros.data() : m.opt.gravity, 3);

  write_masses(m, mechanism, lane);
  for (ptrdiff_t dof = 0; dof < m.nv; ++dof) {
    const mjtNum armature = conditioned_armature(m, dof);
    lane.write(layout.armature + dof, &armature, 1);
    lane[layout.damping + dof] = unless_disabled(m, mjDSBL_DAMPER, m.dof_damping[dof]);
  }
  lane.write(layout.friction_loss, m.dof_frictionloss, m.nv);
  write_invweights(m, mechanism, lane);

  for (ptrdiff_t i = 0; i < std::ssize(mechanism.shapes); ++i) {
    const ptrdiff_t geom = mechanism.shapes[i].geom;
    const ptrdiff_t shape_params = layout.shape_params + Layout::kShapeParamsSize * i;
    lane.write(shape_params, m.geom_friction + 3 * geom, 3);
    lane.write(shape_params + 3, m.body_invweight0 + ptrdiff_t{2} * m.geom_bodyid[geom], 1);
  }
  lane.write(layout.pair_friction, m.pair_friction, Layout::kPairFrictionSize * m.npair);
  for (ptrdiff_t i = 0; i < m.nu; ++i) {
    const ptrdiff_t gain = layout.gain + Layout::kGainSize * i;
    const bool has_bias = m.actuator_biastype[i] == mjBIAS_AFFINE;
    lane.write(gain, m.actuator_gainprm + mjNGAIN * i, 1);
    lane.write(gain + 1, has_bias ? m.actuator_biasprm + mjNBIAS * i + 1 : zeros.data(), 2);
  }
  for (ptrdiff_t i = 0; i < std::ssize(mechanism.pushed_bodies); ++i) {
    const LocalPose frame = inertial_frame(m, mechanism, mechanism.pushed_bodies[i]);
    lane.write(layout.wrench_point + 3 * i, frame.position.data(), 3);
  }
  for (ptrdiff_t i = 0; i < std::ssize(mechanism.placed_bodies); ++i) {
    const ptrdiff_t body = mechanism.placed_bodies[i];
    lane.write(layout.poses + Layout::kPoseSize * i, m.body_pos + 3 * body, 3);
    lane.write(layout.poses + Layout::kPoseSize * i + 3, m.body_quat + 4 * body, 4);
  }
  for (ptrdiff_t i = 0; i < std::ssize(mechanism.fluid_bodies); ++i) {
    lane.write(layout.fluid + Layout::kFluidSize * i,
               fluid_constants(m, mechanism, mechanism.fluid_bodies[i].body).data(),
               Layout::kFluidSize);
  }
}

}  // namespace tandem::simd
