#include "model_patcher.hpp"

#include <algorithm>

#include "parameters.hpp"

namespace tandem::mujoco {

template <class Element>
void ModelPatcher::add_region(Element* first, mjtSize count) {
  if (first == nullptr || count == 0) return;
  regions_.push_back(std::as_writable_bytes(std::span(first, count)));
  bytes_ += regions_.back().size();
}

ModelPatcher::ModelPatcher(mjModel& m, std::span<const TandemParameter> parameters)
    : model_(m), parameters_(parameters.begin(), parameters.end()) {
  for (const TandemParameter& parameter : parameters) {
    for (mjtNum* slot : parameter_slots(m, parameter)) add_region(slot, 1);
  }
  if (std::none_of(parameters.begin(), parameters.end(), affects_inertia)) return;
  // The constants that mj_setConst derives from inertia and that stepping reads.
  add_region(m.body_subtreemass, m.nbody);
  add_region(m.body_invweight0, 2 * m.nbody);
  add_region(m.dof_invweight0, m.nv);
  add_region(m.dof_M0, m.nv);
  add_region(m.tendon_invweight0, m.ntendon);
  add_region(m.actuator_acc0, m.nout);
  add_region(m.body_sameframe, m.nbody);
  add_region(m.geom_sameframe, m.ngeom);
  add_region(m.site_sameframe, m.nsite);
  add_region(&m.stat, 1);
}

void ModelPatcher::make_patch(const double* values, mjData& scratch, std::byte* patch) const {
  set_parameters(model_, parameters_, values, scratch);
  for (const auto region : regions_) patch = std::copy(region.begin(), region.end(), patch);
}

void ModelPatcher::apply(const std::byte* patch) const {
  for (const auto region : regions_) {
    std::copy_n(patch, region.size(), region.begin());
    patch += region.size();
  }
}

}  // namespace tandem::mujoco
