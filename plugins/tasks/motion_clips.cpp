#include "motion_clips.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "compiled.hpp"
#include "motion_file.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

// Over five hours at 50 Hz. A frame's index is also exact in a float.
constexpr size_t kMostFrames = 1'000'000;

Numbers pose_at(const Recording& recording, double frame) {
  const size_t before = std::min(static_cast<size_t>(frame), recording.poses.size() - 2);
  const double share = frame - static_cast<double>(before);
  const Numbers& from = recording.poses[before];
  const Numbers& to = recording.poses[before + 1];
  Numbers pose(from.size());
  for (size_t i = 0; i < pose.size(); ++i) pose[i] = std::lerp(from[i], to[i], share);
  std::copy_n(&from[3], 4, &pose[3]);
  mju_quatIntegrate(&pose[3], into_frame(&from[3], turn_between(&from[3], &to[3]).data()).data(),
                    share);
  return pose;
}

// The angular velocity is in the axes of the base at `now`.
Numbers velocity_between(const Numbers& from, const Numbers& now, const Numbers& to,
                         double seconds) {
  const Vector turn = into_frame(&now[3], turn_between(&from[3], &to[3]).data());
  Numbers velocity(from.size() - 1);
  for (size_t i = 0; i < velocity.size(); ++i) {
    velocity[i] = (i < 3   ? to[i] - from[i]
                   : i < 6 ? turn[i - 3]
                           : to[i + 1] - from[i + 1]) /
                  seconds;
  }
  return velocity;
}

void place_bodies(const Setup& setup, Clips& clips) {
  const std::shared_ptr<const mjModel> model = compiled_model(setup);
  const mjModel* m = model.get();
  const mujoco::DataPointer data(mj_makeData(m), mj_deleteData);
  mjData* d = data.get();
  std::vector<ptrdiff_t> joints;
  for (int i = 0; i < setup.robot().joint_count; ++i)
    joints.push_back(compiled_joint(setup, *m, i));
  const int base = m->body_jntadr[m->body_rootid[m->jnt_bodyid[joints[0]]]];
  mj_resetDataKeyframe(m, d, 0);

  for (Clips::Frame& frame : clips.frames) {
    std::copy_n(frame.qpos.data(), 7, d->qpos + m->jnt_qposadr[base]);
    std::copy_n(frame.qvel.data(), 6, d->qvel + m->jnt_dofadr[base]);
    for (size_t i = 0; i < joints.size(); ++i) {
      d->qpos[m->jnt_qposadr[joints[i]]] = frame.qpos[7 + i];
      d->qvel[m->jnt_dofadr[joints[i]]] = frame.qvel[6 + i];
    }
    mj_kinematics(m, d);
    mj_comPos(m, d);
    mj_comVel(m, d);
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

Clips::Clips(const Setup& setup) : bodies(setup.texts("bodies", kRequired)) {
  const TandemRobot& robot = setup.free_base();
  setup.objects("bodies", TANDEM_OBJECT_BODY);
  RecordedRobot names{setup.model().bodies.names[robot.base_body], {}};
  for (const int joint : std::span(robot.joints, robot.joint_count)) {
    names.joints.emplace_back(setup.model().joints.names[joint]);
  }
  const double given_rate = setup.number("frames_per_second", 0, {0, 1e4});
  const sdk::Texts files = setup.paths("files", kRequired);
  if (files.empty()) setup.reject("files", "is empty; list at least one clip");

  for (const std::string& file : files) {
    const Recording recording = read_recording(file, names);
    const double stride =
        robot.control_dt * (given_rate > 0 ? given_rate : recording.frames_per_second);
    const double steps =
        std::floor(static_cast<double>(recording.poses.size() - 1) / stride + 1e-6);
    if (steps < 2) throw bad_file(file, "lasts less than two control steps; give a longer clip");
    if (steps + static_cast<double>(frames.size()) >= kMostFrames) {
      setup.reject("files", "together last over the limit of a million control steps");
    }
    const auto first = static_cast<int>(frames.size());
    const int last = first + static_cast<int>(steps);
    firsts.push_back(first);
    for (int i = first; i <= last; ++i)
      frames.push_back({pose_at(recording, (i - first) * stride), {}, {}, last});
    for (int i = first; i <= last; ++i) {
      const int before = std::max(i - 1, first);
      const int after = std::min(i + 1, last);
      frames[i].qvel = velocity_between(frames[before].qpos, frames[i].qpos, frames[after].qpos,
                                        (after - before) * robot.control_dt);
    }
  }
  const mujoco::EngineScope scope;
  place_bodies(setup, *this);
}

}  // namespace tandem::tasks
