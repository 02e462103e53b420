#include "variation.hpp"

#include <algorithm>

#include "parameters.hpp"

namespace tandem::mujoco {

template <class Element>
void Variation::include(Element* first, mjtSize count) {
  if (first == nullptr || count == 0) return;
  parts_.push_back(std::as_writable_bytes(std::span(first, count)));
  bytes_ += parts_.back().size();
}

Variation::Variation(mjModel& m, std::span<const TandemParameter> parameters)
    : model_(m), parameters_(parameters.begin(), parameters.end()) {
  for (const TandemParameter& parameter : parameters) {
    for (mjtNum* slot : parameter_slots(m, parameter)) include(slot, 1);
  }
  if (std::none_of(parameters.begin(), parameters.end(), affects_inertia)) return;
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
  set_parameters(model_, parameters_, values, scratch);
  for (const auto part : parts_) patch = std::copy(part.begin(), part.end(), patch);
}

void Variation::apply(const std::byte* patch) const {
  for (const auto part : parts_) {
    std::copy_n(patch, part.size(), part.begin());
    patch += part.size();
  }
}

}  // namespace tandem::mujoco
