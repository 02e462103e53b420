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

}  // namespace

void write_constants(const mjModel& m, const Mechanism& mechanism, Lane lane) {
  const Layout& layout = mechanism.layout;
  const std::array<mjtNum, 3> zeros{};
  lane.write(layout.gravity, is_disabled(m, mjDSBL_GRAVITY) ? zeros.data() : m.opt.gravity, 3);

  std::vector<mjtNum> inertias(Layout::kInertiaSize * mechanism.nodes.size());
  for (ptrdiff_t body = 1; body < m.nbody; ++body) {
    const LocalPose frame = inertial_frame(m, mechanism, body);
    add_inertia(frame, m.body_mass[body], m.body_inertia + 3 * body,
                &inertias[ptrdiff_t{Layout::kInertiaSize} * frame.node]);
  }
  lane.write(layout.inertia, inertias.data(), std::ssize(inertias));
  for (ptrdiff_t dof = 0; dof < m.nv; ++dof) {
    const mjtNum armature = conditioned_armature(m, dof);
    lane.write(layout.armature + dof, &armature, 1);
  }
  lane.write(layout.dof_invweight, m.dof_invweight0, m.nv);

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
}

}  // namespace tandem::simd
