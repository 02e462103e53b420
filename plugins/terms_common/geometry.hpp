// Queries on the model's geometry, for use while a term is created.
#pragma once

#include <array>
#include <optional>

#include "term_helpers.hpp"

namespace tandem::tasks {

// A position and a wxyz quaternion.
using Pose = std::array<double, 7>;

// For messages: why Geometry::of is empty.
inline constexpr const char* kNoGeometry =
    "the engine does not state the model's geometry, and the plugin physics_mujoco is missing or "
    "cannot load the model";

// Indices are those of info(), which in the fallback may differ from the running engine's.
class Geometry {
 public:
  // The running engine's, or the fallback if that states none. Empty if there is neither.
  static std::optional<Geometry> of(const Setup& setup);
  // The host's fallback: the same file as MuJoCo loads it.
  static std::optional<Geometry> fallback(const Setup& setup);

  // It outlives the term.
  const TandemModelInfo& info() const { return *info_; }

  // Both give -1 if there is no such object.
  int find(TandemObjectType type, std::string_view name) const;
  int from_engine_index(TandemObjectType type, int index) const;
  // The name in quotes, or the index if it has no name.
  std::string geom_label(int geom) const;

  // The top body of the kinematic tree.
  int root_of(int body) const;
  int robot_root() const;
  // True also for a site whose body the engine does not state.
  bool moves_with_robot(TandemFrame frame) const;
  bool is_static_geom(int geom) const { return info_->body_weld[info_->geom_body[geom]] == 0; }
  bool can_collide(int geom) const { return sdk::can_collide(*info_, geom); }

  // In the home state, with the robot's joints at their default positions.
  Pose default_pose(TandemFrame frame) const { return pose_at(frame, setup_->robot().default_pos); }
  Pose pose_at(TandemFrame frame, const double* joint_positions) const;

 private:
  Geometry(const Setup& setup, const TandemModelInfo& info) : setup_(&setup), info_(&info) {}
  int robot_joint(int i) const;

  const Setup* setup_;
  const TandemModelInfo* info_;
};

// -1 if the name is empty or absent.
int index_of(TandemNames names, std::string_view name);

}  // namespace tandem::tasks
