#include "equalities.hpp"

#include "coordinates.hpp"

namespace tandem::simd {
namespace {

SolverParams equality_params(const mjModel& m, ptrdiff_t i, double mass) {
  return make_solver_params(m, m.eq_solref + mjNREF * i, m.eq_solimp + mjNIMP * i, mass);
}

void add_polynomial(const mjModel& m, ptrdiff_t i, Mechanism& mechanism) {
  const mjtNum* data = m.eq_data + mjNEQDATA * i;
  Coordinate residual{.kind = Coordinate::Kind::kPolynomial};
  for (int k = 0; k < 5; ++k) residual.coefficients.push_back(static_cast<float>(data[k]));
  const auto add_side = [&](int object, float& offset) {
    if (object < 0) return -1;
    const bool is_joint = m.eq_type[i] == mjEQ_JOINT;
    offset =
        static_cast<float>(is_joint ? m.qpos0[m.jnt_qposadr[object]] : m.tendon_length0[object]);
    const int side = !is_joint ? object
                               : add_coordinate(m,
                                                {.kind = Coordinate::Kind::kLinear,
                                                 .dofs = {m.jnt_dofadr[object]},
                                                 .coefficients = {1}},
                                                mechanism);
    const std::vector<int>& dofs = mechanism.coordinates[side].dofs;
    residual.dofs.insert(residual.dofs.end(), dofs.begin(), dofs.end());
    return side;
  };
  residual.first = add_side(m.eq_obj1id[i], residual.offsets[0]);
  residual.second = add_side(m.eq_obj2id[i], residual.offsets[1]);
  mechanism.coordinate_constraints.push_back({CoordinateConstraint::Kind::kEquality,
                                              add_coordinate(m, residual, mechanism),
                                              equality_params(m, i, lightest_tree(m, residual)),
                                              {}});
}

void add_weld(const mjModel& m, ptrdiff_t i, Mechanism& mechanism) {
  constexpr std::array<mjtNum, 4> kNoRotation{1, 0, 0, 0};
  const mjtNum* data = m.eq_data + mjNEQDATA * i;
  const bool is_weld = m.eq_type[i] == mjEQ_WELD;
  Weld weld{.bodies = {m.eq_obj1id[i], m.eq_obj2id[i]},
            .torque_scale = static_cast<float>(is_weld ? data[10] : 0)};
  for (const int end : {0, 1}) {
    int& body = weld.bodies[end];
    if (m.eq_objtype[i] == mjOBJ_SITE) {
      weld.ends[end] = mechanism.locate(m, {TANDEM_OBJECT_SITE, body});
      body = m.site_bodyid[body];
      continue;
    }
    // A weld's data has the second body's anchor first, and then the first's relative orientation.
    const mjtNum* anchor = data + (is_weld == (end == 0) ? 3 : 0);
    const mjtNum* rotation = is_weld && end == 0 ? data + 6 : kNoRotation.data();
    weld.ends[end] = mechanism.bodies[body].compose(anchor, rotation).rounded();
  }
  if (mechanism.node_of(weld.ends[0].frame) == mechanism.node_of(weld.ends[1].frame)) return;
  weld.params =
      equality_params(m, i, std::min(tree_mass(m, weld.bodies[0]), tree_mass(m, weld.bodies[1])));
  mechanism.welds.push_back(weld);
}

}  // namespace

void add_equalities(const mjModel& m, Mechanism& mechanism) {
  if (is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_EQUALITY)) return;
  for (ptrdiff_t i = 0; i < m.neq; ++i) {
    if (!m.eq_active0[i]) continue;
    if (m.eq_type[i] == mjEQ_JOINT || m.eq_type[i] == mjEQ_TENDON) {
      add_polynomial(m, i, mechanism);
    } else {
      add_weld(m, i, mechanism);
    }
  }
}

}  // namespace tandem::simd
