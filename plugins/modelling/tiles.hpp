// What the scenes of tiles share.
#pragma once

#include <span>

#include "spec.hpp"

namespace tandem::modelling {

// The model's first plane, or else a new geom.
inline mjsGeom* find_or_add_floor(const mujoco::Spec& spec) {
  for (mjsElement* element : spec.all(mjOBJ_GEOM)) {
    mjsGeom* geom = mjs_asGeom(element);
    if (geom->type == mjGEOM_PLANE) return geom;
  }
  return mjs_addGeom(mjs_findBody(spec.get(), "world"), nullptr);
}

// Terms read the layout of a scene from such numerics.
inline void add_numeric(const mujoco::Spec& spec, const std::string& name,
                        std::span<const double> values) {
  mjsNumeric* numeric = mjs_addNumeric(spec.get());
  mjs_setName(numeric->element, name.c_str());
  numeric->size = static_cast<int>(values.size());
  mjs_setDouble(numeric->data, values.data(), numeric->size);
}

// `floor` is the height of the plane that the tiles replace.
inline void state_tiles(const mujoco::Spec& spec, int rows, size_t columns, double size,
                        double floor) {
  add_numeric(spec, "terrain_tiles",
              std::vector{static_cast<double>(rows), static_cast<double>(columns), size, floor});
}

}  // namespace tandem::modelling
