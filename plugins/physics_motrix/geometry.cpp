#include "geometry.hpp"

#include <algorithm>

namespace tandem::motrix {

Geometry::Geometry(const py::object& model, TandemModelInfo& info)
    : python_(adapter().attr("Geometry")(model)),
      nq_(info.nq),
      arrays_(python_),
      numeric_data_(python_.attr("numeric_values").cast<std::vector<sdk::Numbers>>()) {
  export_height_fields();
  for (const sdk::Numbers& values : numeric_data_) {
    numerics_.push_back({values.size(), values.data(), nullptr});
  }
  info.geom_type = arrays_.integers("geom_type");
  info.geom_pose = arrays_.numbers("geom_pose");
  info.geom_height_field = height_fields_.data();
  info.geom_contype = arrays_.integers("geom_contype");
  info.geom_conaffinity = arrays_.integers("geom_conaffinity");
  info.body_weld = arrays_.integers("body_weld");
  info.body_mass = arrays_.numbers("body_mass");
  info.gravity_disabled = python_.attr("gravity_disabled").cast<int32_t>();
  info.numerics = arrays_.names("numerics");
  info.numeric_values = numerics_.data();
  info.context = this;
  info.frame_pose = [](const void* self, const double* qpos, TandemFrame frame, double* pose,
                       TandemError* error) {
    return guard(error, [&] { static_cast<const Geometry*>(self)->frame_pose(qpos, frame, pose); });
  };
  // `geom_top` stays null: terms call it from every thread, and the engine needs the GIL.
  info.friction_mix = TANDEM_FRICTION_MIX_MAX;
  info.geom_friction = arrays_.numbers("geom_friction");
  info.geom_priority = arrays_.integers("geom_priority");
  info.geom_condim = arrays_.integers("geom_condim");
  info.pair_condim = arrays_.integers("pair_condim");
}

void Geometry::export_height_fields() {
  using Fields = std::vector<std::tuple<int32_t, int32_t, double, double, double, py::buffer>>;
  for (const auto& [rows, columns, half_x, half_y, z_scale, array] :
       python_.attr("geom_height_field").cast<Fields>()) {
    const py::buffer_info buffer = array.request();
    const auto* first = static_cast<const float*>(buffer.ptr);
    const float* elevation = elevations_.emplace_back(first, first + buffer.size).data();
    height_fields_.push_back({rows, columns, half_x, half_y, z_scale, elevation});
  }
}

void Geometry::frame_pose(const double* qpos, TandemFrame frame, double* pose) const {
  const py::object found =
      python_.attr("frame_pose")(sdk::Numbers(qpos, qpos + nq_), frame.type, frame.object);
  std::copy_n(found.cast<sdk::Numbers>().begin(), 7, pose);
}

}  // namespace tandem::motrix
