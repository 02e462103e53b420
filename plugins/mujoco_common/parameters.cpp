#include "parameters.hpp"

#include <algorithm>
#include <valarray>

#include "tandem/sdk/error.hpp"

namespace tandem::mujoco {

std::array<mjtNum*, 2> parameter_slots(mjModel& m, TandemParameter parameter) {
  const ptrdiff_t i = parameter.object;
  switch (parameter.field) {
    case TANDEM_FIELD_MASS:
      return {m.body_mass + i};
    case TANDEM_FIELD_COM:
      return {m.body_ipos + 3 * i + parameter.component};
    case TANDEM_FIELD_FRICTION:
      return {m.geom_friction + 3 * i + parameter.component};
    case TANDEM_FIELD_ARMATURE:
      return {m.dof_armature + m.jnt_dofadr[i]};
    case TANDEM_FIELD_DAMPING:
      return {m.dof_damping + m.jnt_dofadr[i]};
    case TANDEM_FIELD_FRICTION_LOSS:
      return {m.dof_frictionloss + m.jnt_dofadr[i]};
    case TANDEM_FIELD_KP:
      return {m.actuator_biasprm + mjNBIAS * i + 1, m.actuator_gainprm + mjNGAIN * i};
    case TANDEM_FIELD_KD:
      return {m.actuator_biasprm + mjNBIAS * i + 2};
    case TANDEM_FIELD_PAIR_FRICTION:
      return {m.pair_friction + 5 * i + parameter.component};
    case TANDEM_FIELD_BODY_POSE:
      return {parameter.component < 3 ? m.body_pos + 3 * i + parameter.component
                                      : m.body_quat + 4 * i + parameter.component - 3};
    default:
      return {m.opt.gravity + parameter.component};
  }
}

void set_parameter(mjModel& m, TandemParameter parameter, double value) {
  const auto [first, second] = parameter_slots(m, parameter);
  const bool is_gain = parameter.field == TANDEM_FIELD_KP || parameter.field == TANDEM_FIELD_KD;
  *first = is_gain ? -value : value;
  if (second != nullptr) *second = value;
}

bool affects_inertia(TandemParameter parameter) {
  return parameter.field == TANDEM_FIELD_MASS || parameter.field == TANDEM_FIELD_COM ||
         parameter.field == TANDEM_FIELD_ARMATURE;
}

void set_parameters(mjModel& m, std::span<const TandemParameter> parameters, const double* values,
                    mjData& scratch) {
  for (const TandemParameter& parameter : parameters) {
    if (parameter.field == TANDEM_FIELD_MASS && *values < 0) {
      const char* body = mj_id2name(&m, mjOBJ_BODY, parameter.object);
      throw sdk::Error(TANDEM_BAD_INPUT, std::string("randomisation gave the body \"") +
                                             (body != nullptr ? body : "") +
                                             "\" a negative mass; narrow the range");
    }
    set_parameter(m, parameter, *values++);
  }
  if (std::none_of(parameters.begin(), parameters.end(), affects_inertia)) return;
  // mj_setConst would make the pose of a moved body the one at which its equalities are at rest.
  const std::valarray<mjtNum> equalities(m.eq_data, mjNEQDATA * m.neq);
  const std::valarray<mjtNum> lengths(m.tendon_length0, m.ntendon);
  mj_setConst(&m, &scratch);
  std::copy(std::begin(equalities), std::end(equalities), m.eq_data);
  std::copy(std::begin(lengths), std::end(lengths), m.tendon_length0);
}

void place_mocap_body(const mjModel& m, mjData& d, ptrdiff_t body) {
  const ptrdiff_t mocap = m.body_mocapid[body];
  if (mocap < 0) return;
  mju_copy3(d.mocap_pos + 3 * mocap, m.body_pos + 3 * body);
  mju_copy4(d.mocap_quat + 4 * mocap, m.body_quat + 4 * body);
}

}  // namespace tandem::mujoco
