#include "coordinates.hpp"

#include <set>

namespace tandem::simd {
namespace {

Coordinate fixed_tendon(const mjModel& m, ptrdiff_t tendon) {
  Coordinate coordinate{.kind = Coordinate::Kind::kLinear};
  for (ptrdiff_t i = 0; i < m.tendon_num[tendon]; ++i) {
    const ptrdiff_t wrap = m.tendon_adr[tendon] + i;
    coordinate.dofs.push_back(m.jnt_dofadr[m.wrap_objid[wrap]]);
    coordinate.coefficients.push_back(static_cast<float>(m.wrap_prm[wrap]));
  }
  return coordinate;
}

Coordinate spatial_tendon(const mjModel& m, ptrdiff_t tendon, const Mechanism& mechanism) {
  Coordinate coordinate{.kind = Coordinate::Kind::kPath};
  std::set<int> dofs;
  float scale = 1;
  for (ptrdiff_t i = 0; i + 1 < m.tendon_num[tendon]; ++i) {
    const ptrdiff_t wrap = m.tendon_adr[tendon] + i;
    if (m.wrap_type[wrap] == mjWRAP_PULLEY) scale = static_cast<float>(1 / m.wrap_prm[wrap]);
    if (m.wrap_type[wrap] != mjWRAP_SITE || m.wrap_type[wrap + 1] != mjWRAP_SITE) continue;
    const TendonSegment segment{mechanism.locate(m, {TANDEM_OBJECT_SITE, m.wrap_objid[wrap]}),
                                mechanism.locate(m, {TANDEM_OBJECT_SITE, m.wrap_objid[wrap + 1]}),
                                scale};
    coordinate.segments.push_back(segment);
    mechanism.for_each_dof_between(segment.start.frame, segment.end.frame,
                                   [&](int dof, bool /*moves_first*/) { dofs.insert(dof); });
  }
  coordinate.dofs.assign(dofs.begin(), dofs.end());
  return coordinate;
}

}  // namespace

int add_coordinate(const mjModel& m, Coordinate coordinate, Mechanism& mechanism) {
  std::set<int> others(coordinate.dofs.begin(), coordinate.dofs.end());
  for (int dof = others.empty() ? -1 : *others.rbegin(); dof >= 0; dof = m.dof_parentid[dof]) {
    others.erase(dof);
  }
  coordinate.is_on_one_branch = others.empty();
  mechanism.coordinates.push_back(std::move(coordinate));
  return static_cast<int>(mechanism.coordinates.size() - 1);
}

void mark_damped(int coordinate, Mechanism& mechanism) {
  std::vector<int>& damped = mechanism.damped_coordinates;
  if (mechanism.is_implicit && mechanism.coordinates[coordinate].is_on_one_branch &&
      std::count(damped.begin(), damped.end(), coordinate) == 0) {
    damped.push_back(coordinate);
  }
}

double lightest_tree(const mjModel& m, const Coordinate& coordinate) {
  double mass = coordinate.dofs.empty() ? 0 : HUGE_VAL;
  for (const int dof : coordinate.dofs) mass = std::min(mass, tree_mass(m, m.dof_bodyid[dof]));
  return mass;
}

void add_tendons(const mjModel& m, Mechanism& mechanism) {
  using Kind = CoordinateConstraint::Kind;
  for (ptrdiff_t i = 0; i < m.ntendon; ++i) {
    const bool is_fixed = m.wrap_type[m.tendon_adr[i]] == mjWRAP_JOINT;
    const int index = add_coordinate(
        m, is_fixed ? fixed_tendon(m, i) : spatial_tendon(m, i, mechanism), mechanism);
    const Interval rest_length = to_interval(true, m.tendon_lengthspring + 2 * i);
    const TendonSpring spring{index, unless_disabled(m, mjDSBL_SPRING, m.tendon_stiffness[i]),
                              unless_disabled(m, mjDSBL_DAMPER, m.tendon_damping[i]), rest_length,
                              !is_fixed && rest_length.low == 0 && rest_length.high > 0};
    if (spring.stiffness != 0 || spring.damping != 0) mechanism.tendon_springs.push_back(spring);
    if (spring.damping != 0) mark_damped(index, mechanism);

    const double mass = lightest_tree(m, mechanism.coordinates[index]);
    const float loss =
        unless_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS, m.tendon_frictionloss[i]);
    if (loss > 0) {
      mechanism.coordinate_constraints.push_back(
          {Kind::kFrictionLoss, index,
           make_solver_params(m, m.tendon_solref_fri + mjNREF * i, m.tendon_solimp_fri + mjNIMP * i,
                              mass),
           Interval{-loss, loss}});
    }
    if (m.tendon_limited[i] && !is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_LIMIT)) {
      mechanism.coordinate_constraints.push_back(
          {Kind::kLimit, index,
           make_solver_params(m, m.tendon_solref_lim + mjNREF * i, m.tendon_solimp_lim + mjNIMP * i,
                              mass),
           to_interval(true, m.tendon_range + 2 * i, m.tendon_margin[i])});
    }
  }
}

void add_ball_limits(const mjModel& m, Mechanism& mechanism) {
  if (is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_LIMIT)) return;
  for (ptrdiff_t joint = 0; joint < m.njnt; ++joint) {
    if (m.jnt_type[joint] != mjJNT_BALL || !m.jnt_limited[joint]) continue;
    const int dof = m.jnt_dofadr[joint];
    const int index = add_coordinate(
        m, {.kind = Coordinate::Kind::kBallAngle, .dofs = {dof, dof + 1, dof + 2}}, mechanism);
    const std::array range{-HUGE_VAL, m.jnt_range[2 * joint + 1]};
    mechanism.coordinate_constraints.push_back(
        {CoordinateConstraint::Kind::kLimit, index, mechanism.dofs[dof].limit_params,
         to_interval(true, range.data(), m.jnt_margin[joint])});
  }
}

}  // namespace tandem::simd
