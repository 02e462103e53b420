#include "motion_command.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "motion_clips.hpp"
#include "motion_columns.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

double squared_angle(const double* from, const double* to) {
  const Vector error = rotation_error(from, to);
  return square(error[0]) + square(error[1]) + square(error[2]);
}

// The pose in the anchor's frame: the position, then the rotation matrix's first two columns, row
// by row (the 6D representation).
void write_relative_pose(const double* anchor, const double* pose, float* output) {
  const Vector position = rotate_inverse(anchor + 3, difference(pose, anchor).data());
  const Quaternion rotation = quat_mul(quat_conjugate(anchor + 3).data(), pose + 3);
  std::copy(position.begin(), position.end(), output);
  for (int row = 0; row < 3; ++row) {
    Vector axis{};
    axis[row] = 1;
    std::copy_n(rotate_inverse(rotation.data(), axis.data()).begin(), 2,
                output + 3 + ptrdiff_t{2} * row);
  }
}

const TandemRobot* read_object(const Setup& setup) {
  if (setup.text("object", "").empty()) return nullptr;
  const TandemRobot& object = setup.entity("object");
  if (object.base_body < 0 || &object == &setup.robot()) {
    setup.reject("object", "name an entity, other than the robot, whose body has a free joint");
  }
  return &object;
}

class MotionTracker {
 public:
  // State of one environment: start frame, current frame, 1 + the bin where its last episode failed
  // (0: none pending), and control steps since the last merge.
  enum State { kStart, kCurrent, kFailedBin, kStepsSinceMerge, kStateWidth };

  explicit MotionTracker(const Setup& setup)
      : clips_(setup, setup.objects("bodies", TANDEM_OBJECT_BODY), read_object(setup)),
        robot_(setup.free_base()),
        anchor_(body_index(setup, "anchor", setup.text("anchor", clips_.bodies[0]))),
        height_bodies_{anchor_},
        sampling_(setup.text("sampling", "adaptive", {"adaptive", "uniform", "start"})),
        bins_(1 + static_cast<int>(static_cast<double>(clips_.frames.size()) * robot_.control_dt)) {
    for (const std::string& name : clips_.bodies)
      columns_.push_back(setup.frame("bodies", "body:" + name));
    for (const std::string& pattern : setup.texts("end_effectors", sdk::Texts{})) {
      for (const int body : setup.names("end_effectors").objects(TANDEM_OBJECT_BODY, pattern)) {
        height_bodies_.push_back(
            body_index(setup, "end_effectors", setup.model().bodies.names[body]));
      }
    }
    publish(setup);
  }

  int width() const {
    return kJoints + 2 * robot_.joint_count + kPoseWidth * static_cast<int>(columns_.size()) +
           (clips_.object != nullptr ? kObjectWidth : 0);
  }
  int bins() const { return bins_; }

  // Reference state initialisation: sets the robot to the pose and velocity of a sampled frame.
  void place(const Env& env) const {
    float* state = env.state(kStateWidth);
    if (env.end() == TANDEM_END_TERMINATED) {
      state[kFailedBin] = 1 + std::floor(state[kCurrent] * static_cast<float>(bins_) /
                                         static_cast<float>(clips_.frames.size()));
    }
    const int start = sample_start(env);
    state[kStart] = static_cast<float>(start);
    const Clips::Frame& frame = clips_.frames[start];
    std::copy_n(frame.qpos.data(), 7, env.qpos() + robot_.base_qpos);
    std::copy_n(frame.qvel.data(), 6, env.qvel() + robot_.base_qvel);
    for (int i = 0; i < robot_.joint_count; ++i) {
      env.ctrl()[robot_.actuators[i]] = env.qpos()[robot_.qpos[i]] = frame.qpos[7 + i];
      env.qvel()[robot_.qvel[i]] = frame.qvel[6 + i];
    }
    if (clips_.object == nullptr) return;
    std::copy_n(frame.object_qpos.data(), 7, env.qpos() + clips_.object->base_qpos);
    std::copy_n(frame.object_qvel.data(), 6, env.qvel() + clips_.object->base_qvel);
  }

  // Each bin's failure count decays by exp(-elapsed steps / kTimeConstant), and gains the new
  // failures.
  void merge(const TandemTermCall& call) const {
    constexpr double kTimeConstant = 800;  // control steps
    const int first = call.range.first;
    const double decay =
        std::exp(-Env(call, first).state(kStateWidth)[kStepsSinceMerge] / kTimeConstant);
    for (double& failures : std::span(call.shared, bins_)) failures *= decay;
    for (int env = first; env < first + call.range.count; ++env) {
      float* state = Env(call, env).state(kStateWidth);
      state[kStepsSinceMerge] = 0;
      const auto failed = static_cast<int>(std::exchange(state[kFailedBin], 0));
      if (failed > 0) call.shared[std::min(failed, bins_) - 1] += 1;
    }
  }

  void update_errors(const Env& env) const {
    float* state = env.state(kStateWidth);
    const auto start = static_cast<int>(state[kStart]);
    const int current = std::min(start + env.episode_step(), clips_.frames[start].last);
    state[kCurrent] = static_cast<float>(current);
    const Clips::Frame& frame = clips_.frames[current];

    std::array<double, kAnchorPose> errors{};
    body_errors(env, frame, errors);
    errors[kClipEnded] = current == frame.last ? 1 : 0;
    float* output = env.output();
    const int joints = robot_.joint_count;
    for (int i = 0; i < joints; ++i) {
      errors[kJointPosition] += square(frame.qpos[7 + i] - env.qpos()[robot_.qpos[i]]) / joints;
      output[kJoints + i] = static_cast<float>(frame.qpos[7 + i] - robot_.default_pos[i]);
      output[kJoints + joints + i] = static_cast<float>(frame.qvel[6 + i]);
    }
    std::copy(errors.begin(), errors.end(), output);
    const double* anchor = env.frames() + columns_[anchor_];
    write_relative_pose(anchor, reference(frame, anchor_), output + kAnchorPose);
    output += kJoints + 2 * joints;
    for (const int column : columns_) {
      write_relative_pose(anchor, env.frames() + column, output);
      output += kPoseWidth;
    }
    std::copy(frame.object_qpos.begin(), frame.object_qpos.end(), output);
  }

 private:
  static const double* reference(const Clips::Frame& frame, size_t body) {
    return &frame.bodies[TANDEM_FRAME_WIDTH * body];
  }

  size_t body_index(const Setup& setup, const char* key, const std::string& name) const {
    const auto found = std::find(clips_.bodies.begin(), clips_.bodies.end(), name);
    if (found == clips_.bodies.end())
      setup.reject(key, "\"" + name + "\" is not among \"bodies\"; add it there");
    return found - clips_.bodies.begin();
  }

  // Exports the clips to policy.json, so that a deployed controller can play them.
  void publish(const Setup& setup) const {
    Numbers rows;
    for (const Clips::Frame& frame : clips_.frames) {
      rows.insert(rows.end(), frame.qpos.begin() + 7, frame.qpos.end());
      rows.insert(rows.end(), frame.qvel.begin() + 6, frame.qvel.end());
      rows.insert(rows.end(), reference(frame, anchor_), reference(frame, anchor_) + 7);
    }
    setup.publish("anchor", clips_.bodies[anchor_]);
    setup.publish("clip_starts", Numbers(clips_.first_frames.begin(), clips_.first_frames.end()));
    setup.publish("frames", rows);
  }

  int sample_start(const Env& env) const {
    sdk::Random random = env.random();
    if (sampling_ == "start" || env.is_evaluating())
      return clips_.first_frames[random.below(std::ssize(clips_.first_frames))];
    // Adaptive sampling: with probability 0.5, draw a bin in proportion to its failure count. The
    // other starts are uniform, so that the policy forgets no part of the clip.
    const std::span failures_by_bin(env.shared(), bins_);
    double remaining =
        random.uniform() * std::accumulate(failures_by_bin.begin(), failures_by_bin.end(), 0.0);
    double fraction = random.uniform();
    if (sampling_ == "adaptive" && remaining > 0 && random.uniform() < 0.5) {
      int bin = 0;
      while (bin + 1 < bins_ && (remaining -= failures_by_bin[bin]) > 0) ++bin;
      // Shifted half a bin earlier, since a fall begins before the termination.
      fraction = std::max(0.0, bin + fraction - 0.5) / bins_;
    }
    const auto frame = static_cast<int>(fraction * static_cast<double>(clips_.frames.size()));
    return std::min(frame, clips_.frames[frame].last - 1);
  }

  // Body poses are compared after aligning the reference with the robot's anchor in x, y and yaw.
  void body_errors(const Env& env, const Clips::Frame& frame,
                   std::array<double, kAnchorPose>& errors) const {
    const double* anchor = env.frames() + columns_[anchor_];
    const double* reference_anchor = reference(frame, anchor_);
    errors[kAnchorPosition] = squared_distance(anchor, reference_anchor);
    errors[kAnchorOrientation] = squared_angle(anchor + 3, reference_anchor + 3);
    errors[kTiltError] = std::abs(uprightness(anchor + 3) - uprightness(reference_anchor + 3));
    for (const size_t body : height_bodies_) {
      errors[kHeightError] =
          std::max(errors[kHeightError],
                   std::abs(env.frames()[columns_[body] + 2] - reference(frame, body)[2]));
    }

    Quaternion yaw{1, 0, 0, 0};
    apply_yaw(yaw.data(),
              heading(quat_mul(anchor + 3, quat_conjugate(reference_anchor + 3).data()).data()));
    const double weight = 1.0 / static_cast<double>(columns_.size());
    for (size_t body = 0; body < columns_.size(); ++body) {
      const double* actual = env.frames() + columns_[body];
      const double* target = reference(frame, body);
      const Vector offset = rotate_inverse(quat_conjugate(yaw.data()).data(),
                                           difference(target, reference_anchor).data());
      const Vector aligned{anchor[0] + offset[0], anchor[1] + offset[1], target[2]};
      const double squared_error = squared_distance(actual, aligned.data());
      errors[kBodyPosition] += weight * squared_error;
      errors[kBodyDistance] += weight * std::sqrt(squared_error);
      errors[kBodyOrientation] +=
          weight * squared_angle(actual + 3, quat_mul(yaw.data(), target + 3).data());
      errors[kBodyLinearVelocity] +=
          weight * squared_distance(actual + TANDEM_FRAME_LINEAR_VELOCITY,
                                    target + TANDEM_FRAME_LINEAR_VELOCITY);
      errors[kBodyAngularVelocity] +=
          weight * squared_distance(actual + TANDEM_FRAME_ANGULAR_VELOCITY,
                                    target + TANDEM_FRAME_ANGULAR_VELOCITY);
    }
  }

  Clips clips_;
  const TandemRobot& robot_;
  size_t anchor_;
  std::vector<size_t> height_bodies_;  // the bodies whose height error counts
  std::string sampling_;
  int bins_;  // each about one second long
  std::vector<int> columns_;
};

}  // namespace

Term motion(const Setup& setup) {
  const auto tracker = std::make_shared<const MotionTracker>(setup);
  const auto advance = [tracker](const Env& env) {
    env.state(MotionTracker::kStateWidth)[MotionTracker::kStepsSinceMerge] += 1;
    tracker->update_errors(env);
  };
  return {.width = tracker->width(),
          .state_width = MotionTracker::kStateWidth,
          .shared_width = tracker->bins(),
          .run = for_each_env(advance),
          .reset = for_each_env([tracker](const Env& env) { tracker->update_errors(env); }),
          .merge = [tracker](const TandemTermCall& call) { tracker->merge(call); },
          .place = for_each_env([tracker](const Env& env) { tracker->place(env); })};
}

}  // namespace tandem::tasks
