#include "variation.hpp"

#include <algorithm>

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
    case TANDEM_FIELD_KP:
      return {m.actuator_biasprm + mjNBIAS * i + 1, m.actuator_gainprm + mjNGAIN * i};
    case TANDEM_FIELD_KD:
      return {m.actuator_biasprm + mjNBIAS * i + 2};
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

template <class Element>
void Variation::include(Element* first, mjtSize count) {
  if (first == nullptr || count == 0) return;
  parts_.push_back(std::as_writable_bytes(std::span(first, count)));
  bytes_ += parts_.back().size();
}

Variation::Variation(mjModel& m, std::span<const TandemParameter> parameters)
    : model_(m),
      parameters_(parameters.begin(), parameters.end()),
      derives_constants_(std::any_of(parameters.begin(), parameters.end(), affects_inertia)) {
  for (const TandemParameter& parameter : parameters) {
    for (mjtNum* slot : parameter_slots(m, parameter)) include(slot, 1);
  }
  if (!derives_constants_) return;
  // What mj_setConst derives from inertia and stepping then reads.
  include(m.body_subtreemass, m.nbody);
  include(m.body_invweight0, 2 * m.nbody);
  include(m.dof_invweight0, m.nv);
  include(m.dof_M0, m.nv);
  include(m.tendon_invweight0, m.ntendon);
  include(m.actuator_acc0, m.nout);
  include(m.body_sameframe, m.nbody);
  include(m.geom_sameframe, m.ngeom);
  include(m.site_sameframe, m.nsite);
  include(&m.stat, 1);
}

void Variation::make_patch(const double* values, mjData& scratch, std::byte* patch) const {
  for (const TandemParameter& parameter : parameters_) {
    if (parameter.field == TANDEM_FIELD_MASS && *values < 0) {
      const char* body = mj_id2name(&model_, mjOBJ_BODY, parameter.object);
      throw sdk::Error(TANDEM_BAD_INPUT, std::string("randomisation gave the body \"") +
                                             (body != nullptr ? body : "") +
                                             "\" a negative mass; narrow the range");
    }
    set_parameter(model_, parameter, *values++);
  }
  if (derives_constants_) mj_setConst(&model_, &scratch);
  for (const auto part : parts_) patch = std::copy(part.begin(), part.end(), patch);
}

void Variation::apply(const std::byte* patch) const {
  for (const auto part : parts_) {
    std::copy_n(patch, part.size(), part.begin());
    patch += part.size();
  }
}

}  // namespace tandem::mujoco
