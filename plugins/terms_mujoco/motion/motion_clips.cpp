#include "motion_clips.hpp"

#include <algorithm>

#include "host.hpp"
#include "io/arrays.hpp"
#include "motion_checks.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

// Over five hours at 50 Hz. A frame's index is also exact in a float.
constexpr size_t kMaxFrames = 1'000'000;

// Linear in the positions, and spherical (slerp) in the base's quaternion.
Numbers interpolate_pose(const std::vector<Numbers>& poses, double frame) {
  const size_t before = std::min(static_cast<size_t>(frame), poses.size() - 2);
  const double fraction = frame - static_cast<double>(before);
  const Numbers& from = poses[before];
  const Numbers& to = poses[before + 1];
  Numbers pose(from.size());
  for (size_t i = 0; i < pose.size(); ++i) pose[i] = std::lerp(from[i], to[i], fraction);
  std::copy_n(&from[3], 4, &pose[3]);
  mju_quatIntegrate(
      &pose[3], rotate_inverse(&from[3], rotation_error(&from[3], &to[3]).data()).data(), fraction);
  return pose;
}

// qvel = (to - from) / seconds. The angular velocity is in the base's frame at `current`.
Numbers finite_difference(const Numbers& from, const Numbers& current, const Numbers& to,
                          double seconds) {
  const Vector rotation = rotate_inverse(&current[3], rotation_error(&from[3], &to[3]).data());
  Numbers velocity(from.size() - 1);
  for (size_t i = 0; i < velocity.size(); ++i) {
    velocity[i] = (i < 3   ? to[i] - from[i]
                   : i < 6 ? rotation[i - 3]
                           : to[i + 1] - from[i + 1]) /
                  seconds;
  }
  return velocity;
}

void compute_body_frames(const PosedRobot& robot, Clips& clips) {
  const mjModel* m = &robot.model();
  const mjData* d = &robot.data();
  for (Clips::Frame& frame : clips.frames) {
    robot.set_pose(frame.qpos);
    robot.set_velocity(frame.qvel);
    frame.bodies.resize(clips.bodies.size() * TANDEM_FRAME_WIDTH);
    double* row = frame.bodies.data();
    for (const std::string& name : clips.bodies) {
      const int body = mj_name2id(m, mjOBJ_BODY, name.c_str());
      std::array<mjtNum, 6> velocity{};
      mj_objectVelocity(m, d, mjOBJ_XBODY, body, velocity.data(), /*flg_local=*/0);
      std::copy_n(d->xpos + ptrdiff_t{3} * body, 3, row + TANDEM_FRAME_POSITION);
      std::copy_n(d->xquat + ptrdiff_t{4} * body, 4, row + TANDEM_FRAME_QUATERNION);
      std::copy_n(&velocity[3], 3, row + TANDEM_FRAME_LINEAR_VELOCITY);
      std::copy_n(velocity.data(), 3, row + TANDEM_FRAME_ANGULAR_VELOCITY);
      row += TANDEM_FRAME_WIDTH;
    }
  }
}

}  // namespace

Clips::Clips(const Setup& setup, const std::vector<int>& tracked_bodies, const TandemRobot* object)
    : object(object) {
  const TandemRobot& robot = setup.free_base();
  for (const int body : tracked_bodies) {
    bodies.emplace_back(setup.model().bodies.names[body]);
  }
  RecordedRobot names{setup.model().bodies.names[robot.base_body], {}};
  for (const int joint : std::span(robot.joints, robot.joint_count)) {
    names.joints.emplace_back(setup.model().joints.names[joint]);
  }
  names.has_object = object != nullptr;
  const double given_rate = setup.number("frames_per_second", 0, {0, 1e4});
  const sdk::Texts files = setup.paths("files", kRequired);
  if (files.empty()) setup.reject("files", "is empty; list at least one clip");
  const bool is_strict = setup.flag("strict", true);

  const mujoco::EngineScope scope;
  const PosedRobot posed(setup);
  const Ground ground(setup);
  for (const std::string& file : files) {
    Recording recording = read_recording(file, names);
    check_recording(file, posed, ground, recording);
    for (const std::string& problem : recording.problems) {
      if (is_strict) throw bad_file(file, problem + ". To use it as it is, set \"strict\": false");
      warn(bad_file(file, problem).what());
    }
    const double stride =
        robot.control_dt * (given_rate > 0 ? given_rate : recording.frames_per_second);
    const double steps =
        std::floor(static_cast<double>(recording.poses.size() - 1) / stride + 1e-6);
    if (steps < 2) throw bad_file(file, "lasts less than two control steps; give a longer clip");
    if (steps + static_cast<double>(frames.size()) >= kMaxFrames) {
      setup.reject("files", "together last over the limit of a million control steps");
    }
    const auto first = static_cast<int>(frames.size());
    const int last = first + static_cast<int>(steps);
    first_frames.push_back(first);
    for (int i = first; i <= last; ++i) {
      const double place = (i - first) * stride;
      frames.push_back({interpolate_pose(recording.poses, place), {}, {}, last});
      if (object != nullptr)
        frames[i].object_qpos = interpolate_pose(recording.object_poses, place);
    }
    for (int i = first; i <= last; ++i) {
      const int before = std::max(i - 1, first);
      const int after = std::min(i + 1, last);
      const auto velocity = [&](Numbers Frame::*qpos) {
        return finite_difference(frames[before].*qpos, frames[i].*qpos, frames[after].*qpos,
                                 (after - before) * robot.control_dt);
      };
      frames[i].qvel = velocity(&Frame::qpos);
      if (object != nullptr) frames[i].object_qvel = velocity(&Frame::object_qpos);
    }
  }
  compute_body_frames(posed, *this);
}

}  // namespace tandem::tasks
