#include "frame.hpp"

#include "compiled.hpp"

namespace tandem::tasks {

bool frame_is_symmetric(const Setup& setup) {
  constexpr double kMostOffset = 0.01, kLeastCosine = 0.995;
  const std::string name = setup.text("frame", "");
  if (name.empty()) return true;
  if (setup.joint_mirror().empty()) return false;
  const std::shared_ptr<const mjModel> m = compiled_model_if_any(setup);
  if (!m) return false;
  const mujoco::DataPointer d = home_pose(setup, *m);
  const ptrdiff_t root = compiled_root(setup, *m);
  const auto y_axis = [](const mjtNum* axes) { return Vector{axes[1], axes[4], axes[7]}; };
  const Vector normal = y_axis(d->xmat + 9 * root);
  for (const auto& [type, prefix, positions, axes] :
       {std::tuple{mjOBJ_BODY, std::string("body:"), d->xpos, d->xmat},
        {mjOBJ_SITE, "site:", d->site_xpos, d->site_xmat},
        {mjOBJ_GEOM, "geom:", d->geom_xpos, d->geom_xmat}}) {
    const ptrdiff_t id =
        mj_name2id(m.get(), type, name.c_str() + (name.starts_with(prefix) ? prefix.size() : 0));
    if (id < 0) continue;
    const Vector offset = difference(positions + 3 * id, d->xpos + 3 * root);
    return std::abs(mju_dot3(offset.data(), normal.data())) < kMostOffset &&
           std::abs(mju_dot3(y_axis(axes + 9 * id).data(), normal.data())) > kLeastCosine;
  }
  return false;
}

}  // namespace tandem::tasks
