#include "frame.hpp"

#include "frame_images.hpp"

namespace tandem::tasks {

Frame::Frame(const Setup& setup) {
  std::string name = setup.text("frame", "");
  const TandemRobot& entity = setup.entity();
  const bool is_robot = &entity == &setup.robot();
  if (!name.empty() && !is_robot)
    setup.reject("entity", R"(has no effect beside "frame"; remove one)");
  if (name.empty() && !is_robot && entity.base_body < 0) {
    name = setup.names("entity").prefixed_name({TANDEM_OBJECT_BODY, entity.root_body});
  }
  if (!name.empty()) {
    column_ = setup.frame("frame", name);
    return;
  }
  // A free body's pose and twist are in qpos and qvel, so no frame is requested for it.
  const TandemRobot& base = is_robot ? setup.free_base() : entity;
  qpos_ = base.base_qpos;
  qvel_ = base.base_qvel;
}

bool frame_is_symmetric(const Setup& setup) {
  const std::string name = setup.text("frame", "");
  if (name.empty()) return &setup.entity() == &setup.robot();
  if (setup.joint_mirror().empty()) return false;
  const TandemFrame frame = setup.names("frame").frame(name);
  return FrameImages(setup).image(frame, /*axes=*/true) == frame.object;
}

}  // namespace tandem::tasks
