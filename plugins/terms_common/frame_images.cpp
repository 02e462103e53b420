#include "frame_images.hpp"

#include "rotation.hpp"

namespace tandem::tasks {

const std::optional<Pose>& FrameImages::pose(TandemFrame frame) {
  const auto [found, is_new] = poses_.try_emplace({frame.type, frame.object});
  if (is_new && !geometry_) geometry_ = Geometry::of(setup_);
  if (!is_new || !geometry_) return found->second;
  frame.object = geometry_->from_engine_index(frame.type, frame.object);
  if (frame.object < 0 || !geometry_->moves_with_robot(frame)) return found->second;
  const Pose base = geometry_->default_pose({TANDEM_OBJECT_BODY, geometry_->robot_root()});
  const Pose own = geometry_->default_pose(frame);
  const auto [x, y, z] = rotate_inverse(&base[3], difference(own.data(), base.data()).data());
  const auto [w, i, j, k] = quat_mul(quat_conjugate(&base[3]).data(), &own[3]);
  return found->second = Pose{x, y, z, w, i, j, k};
}

int FrameImages::image(TandemFrame frame, bool axes) {
  constexpr double kMaxOffset = 0.01, kMaxAngle = 0.1;
  const std::optional<Pose> own = pose(frame);
  if (!own) return -1;
  const auto [x, y, z, w, i, j, k] = *own;
  const Pose wanted{x, -y, z, w, -i, j, -k};
  const auto fits = [&](int object) {
    const std::optional<Pose>& other = pose({frame.type, object});
    if (!other || squared_distance(other->data(), wanted.data()) > square(2 * kMaxOffset))
      return false;
    const Vector turn = rotation_error(&(*other)[3], &wanted[3]);
    return !axes || std::hypot(turn[0], turn[1], turn[2]) < 2 * kMaxAngle;
  };
  if (fits(frame.object)) return frame.object;
  int found = -1;
  for (int object = 0; object < sdk::names_of(setup_.model(), frame.type).count; ++object) {
    if (!fits(object)) continue;
    if (found >= 0) return -1;
    found = object;
  }
  return found;
}

}  // namespace tandem::tasks
