#include "frame.hpp"

#include "geometry.hpp"

namespace tandem::tasks {
namespace {

// Searches bodies, sites and geoms, as the host does for a frame's name.
std::optional<TandemFrame> find_frame(const Geometry& geometry, std::string_view name) {
  for (const auto& [type, prefix] : {std::pair{TANDEM_OBJECT_BODY, std::string_view("body:")},
                                     {TANDEM_OBJECT_SITE, "site:"},
                                     {TANDEM_OBJECT_GEOM, "geom:"}}) {
    const int index =
        geometry.find(type, name.substr(name.starts_with(prefix) ? prefix.size() : 0));
    if (index >= 0) return TandemFrame{type, index};
  }
  return std::nullopt;
}

}  // namespace

bool frame_is_symmetric(const Setup& setup) {
  constexpr double kMaxOffset = 0.01, kMinCosine = 0.995;
  const std::string name = setup.text("frame", "");
  if (name.empty()) return true;
  if (setup.joint_mirror().empty()) return false;
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry) return false;
  const std::optional<TandemFrame> frame = find_frame(*geometry, name);
  if (!frame) return false;
  const Pose base = geometry->default_pose({TANDEM_OBJECT_BODY, geometry->robot_root()});
  const Pose pose = geometry->default_pose(*frame);
  // Both in the base frame.
  const Vector offset = rotate_inverse(&base[3], difference(pose.data(), base.data()).data());
  const Vector y_axis = rotate_inverse(quat_mul(quat_conjugate(&pose[3]).data(), &base[3]).data(),
                                       Vector{0, 1, 0}.data());
  return std::abs(offset[1]) < kMaxOffset && std::abs(y_axis[1]) > kMinCosine;
}

}  // namespace tandem::tasks
