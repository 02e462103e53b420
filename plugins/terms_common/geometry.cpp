#include "geometry.hpp"

#include <algorithm>

namespace tandem::tasks {

using sdk::names_of;

int index_of(TandemNames names, std::string_view name) {
  const auto index = std::find(names.names, names.names + names.count, name) - names.names;
  return name.empty() || index == names.count ? -1 : static_cast<int>(index);
}

std::optional<Geometry> Geometry::of(const Setup& setup) {
  if (setup.model().frame_pose == nullptr) return fallback(setup);
  return Geometry(setup, setup.model());
}

std::optional<Geometry> Geometry::fallback(const Setup& setup) {
  const TandemModelInfo* info = setup.model().fallback(setup.model().fallback_context);
  if (info == nullptr) return std::nullopt;
  const Geometry geometry(setup, *info);
  for (int i = 0; i < setup.robot().joint_count; ++i) {
    if (geometry.robot_joint(i) < 0) return std::nullopt;
  }
  return geometry;
}

int Geometry::find(TandemObjectType type, std::string_view name) const {
  return index_of(names_of(*info_, type), name);
}

int Geometry::from_engine_index(TandemObjectType type, int index) const {
  if (info_ == &setup_->model()) return index;
  const TandemNames engines = names_of(setup_->model(), type);
  if (const int found = find(type, engines.names[index]); found >= 0) return found;
  // An unnamed object keeps its index if both list equally many.
  return engines.count == names_of(*info_, type).count ? index : -1;
}

std::string Geometry::geom_label(int geom) const {
  const std::string name = info_->geoms.names[geom];
  return name.empty() ? "number " + std::to_string(geom) : '"' + name + '"';
}

int Geometry::root_of(int body) const {
  while (info_->body_parent[body] != 0) body = info_->body_parent[body];
  return body;
}

int Geometry::robot_joint(int i) const {
  return from_engine_index(TANDEM_OBJECT_JOINT, setup_->robot().joints[i]);
}

int Geometry::robot_root() const { return root_of(info_->joint_body[robot_joint(0)]); }

bool Geometry::moves_with_robot(TandemFrame frame) const {
  if (frame.type == TANDEM_OBJECT_SITE && info_->site_body == nullptr) return true;
  const int body = frame.type == TANDEM_OBJECT_BODY   ? frame.object
                   : frame.type == TANDEM_OBJECT_GEOM ? info_->geom_body[frame.object]
                                                      : info_->site_body[frame.object];
  return body != 0 && root_of(body) == robot_root();
}

Pose Geometry::pose_at(TandemFrame frame, const double* joint_positions) const {
  Numbers qpos(info_->home_qpos, info_->home_qpos + info_->nq);
  for (int i = 0; i < setup_->robot().joint_count; ++i) {
    qpos[info_->joint_qpos[robot_joint(i)]] = joint_positions[i];
  }
  Pose pose{};
  sdk::call(info_->frame_pose, info_->context, qpos.data(), frame, pose.data());
  return pose;
}

}  // namespace tandem::tasks
