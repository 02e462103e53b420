// Adds to deploy::Policy the observations that need more than an IMU and encoders, and two actions.
#pragma once

#include "robot.hpp"

class Controller : public deploy::Policy {
 public:
  using Numbers = deploy::Numbers;

  Controller(const std::filesystem::path& folder, const std::string& scene)
      : Policy(folder), robot(scene, description), joint_limits_(description.limits("joint")) {
    const auto read_clip = [&](const deploy::Field& entry) {
      if (!entry.has("frames")) return;
      clip_ = entry["frames"].numbers();
      const Numbers starts = entry["clip_starts"].numbers();
      if (starts.size() > 1) clip_.resize(static_cast<size_t>(starts[1]) * frame_width());
      if (clip_.size() < frame_width()) entry["frames"].reject("is empty; export the policy again");
    };
    read_clip(description.file);
    for (const deploy::Observation& observation : description.observations)
      read_clip(observation.entry);
  }

  Robot robot;

 private:
  Numbers measure(const deploy::Observation& observation,
                  const deploy::Measurements& now) const override {
    const deploy::Field& entry = observation.entry;
    if (observation.term == "motion_reference") return motion_reference(entry["anchor"].text());
    const deploy::Body body = robot.body(entry.has("frame") ? entry["frame"].text() : "");
    if (observation.term == "position") return {body.position.begin(), body.position.end()};
    if (observation.term == "base_lin_vel")
      return {body.linear_velocity.begin(), body.linear_velocity.end()};
    deploy::Measurements in_frame = now;
    in_frame.orientation = body.orientation;
    in_frame.angular_velocity = body.angular_velocity;
    return Policy::measure(observation, in_frame);
  }

  double target(const deploy::Action& action, double value) const override {
    if (action.term == "joint_residual") return clip_frame()[action.joint] + action.scale * value;
    if (action.term != "joint_increment") return Policy::target(action, value);
    const deploy::Field& file = description.file;
    const double clip = file.has("action_clip") ? file["action_clip"].number() : 1;
    return joint_limits_[action.joint].clamp(targets_[action.joint] +
                                             action.scale * std::clamp(value, -clip, clip));
  }

  // The joints' positions and velocities, and the anchor's pose.
  size_t frame_width() const { return 2 * description.joints.size() + 7; }

  // It plays the first clip, and then holds its last frame.
  const double* clip_frame() const {
    return &clip_.at(std::min(steps_, clip_.size() / frame_width() - 1) * frame_width());
  }

  static Numbers in_axes_of(const deploy::Body& body, const deploy::Vector& world) {
    deploy::Quaternion inverse{};
    Numbers local(3);
    mju_negQuat(inverse.data(), body.orientation.data());
    mju_rotVecQuat(local.data(), world.data(), inverse.data());
    return local;
  }

  Numbers motion_reference(const std::string& anchor_name) const {
    const size_t joints = description.joints.size();
    const double* frame = clip_frame();
    const double* goal = frame + 2 * joints;
    const deploy::Body anchor = robot.body(anchor_name);
    Numbers values = in_axes_of(anchor, {goal[0] - anchor.position[0], goal[1] - anchor.position[1],
                                         goal[2] - anchor.position[2]});
    std::array<double, 9> axes{};
    mju_quat2Mat(axes.data(), goal + 3);
    const Numbers x = in_axes_of(anchor, {axes[0], axes[3], axes[6]});
    const Numbers y = in_axes_of(anchor, {axes[1], axes[4], axes[7]});
    values.insert(values.end(), {x[0], y[0], x[1], y[1], x[2], y[2]});
    for (size_t i = 0; i < 2 * joints; ++i)
      values.push_back(frame[i] - (i < joints ? description.default_pos[i] : 0));
    return values;
  }

  std::vector<deploy::Range> joint_limits_;
  Numbers clip_;
};
