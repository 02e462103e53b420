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
  const Vector turn = turn_between(from, to);
  return square(turn[0]) + square(turn[1]) + square(turn[2]);
}

// The position, then the first two columns of the rotation matrix, row by row.
void write_relative_pose(const double* anchor, const double* pose, float* output) {
  const Vector position = into_frame(anchor + 3, difference(pose, anchor).data());
  const Quaternion rotation = product(inverse(anchor + 3).data(), pose + 3);
  std::copy(position.begin(), position.end(), output);
  for (int row = 0; row < 3; ++row) {
    Vector axis{};
    axis[row] = 1;
    std::copy_n(into_frame(rotation.data(), axis.data()).begin(), 2,
                output + 3 + ptrdiff_t{2} * row);
  }
}

class Player {
 public:
  // State of one environment: start frame, current frame, 1 + the bin where its last episode failed
  // (0: none pending), and control steps since the last merge.
  enum State { kStart, kNow, kFailedBin, kStepsSinceMerge, kStateWidth };

  explicit Player(const Setup& setup)
      : clips_(setup),
        robot_(setup.free_base()),
        anchor_(place_of(setup, "anchor", setup.text("anchor", clips_.bodies[0]))),
        heights_{anchor_},
        sampling_(setup.text("sampling", "adaptive", {"adaptive", "uniform", "start"})),
        bins_(1 + static_cast<int>(static_cast<double>(clips_.frames.size()) * robot_.control_dt)) {
    for (const std::string& name : clips_.bodies)
      columns_.push_back(setup.frame("bodies", "body:" + name));
    for (const std::string& name : setup.texts("end_effectors", sdk::Texts{})) {
      heights_.push_back(place_of(setup, "end_effectors", name));
    }
    publish(setup);
  }

  int width() const {
    return kJoints + 2 * robot_.joint_count + kPoseWidth * static_cast<int>(columns_.size());
  }
  int bins() const { return bins_; }

  void place(const Env& env) const {
    float* state = env.state(kStateWidth);
    if (env.end() == TANDEM_END_TERMINATED) {
      state[kFailedBin] = 1 + std::floor(state[kNow] * static_cast<float>(bins_) /
                                         static_cast<float>(clips_.frames.size()));
    }
    const int start = choose_start(env);
    state[kStart] = static_cast<float>(start);
    const Clips::Frame& frame = clips_.frames[start];
    std::copy_n(frame.qpos.data(), 7, env.qpos() + robot_.base_qpos);
    std::copy_n(frame.qvel.data(), 6, env.qvel() + robot_.base_qvel);
    for (int i = 0; i < robot_.joint_count; ++i) {
      env.ctrl()[robot_.actuators[i]] = env.qpos()[robot_.qpos[i]] = frame.qpos[7 + i];
      env.qvel()[robot_.qvel[i]] = frame.qvel[6 + i];
    }
  }

  // Each bin's score is a fading count of the failures in it.
  void merge(const TandemTermCall& call) const {
    constexpr double kTimeConstant = 800;  // control steps
    const double kept =
        std::exp(-Env(call, 0).state(kStateWidth)[kStepsSinceMerge] / kTimeConstant);
    for (double& score : std::span(call.shared, bins_)) score *= kept;
    for (int env = 0; env < call.range.count; ++env) {
      float* state = Env(call, env).state(kStateWidth);
      state[kStepsSinceMerge] = 0;
      const auto failed = static_cast<int>(std::exchange(state[kFailedBin], 0));
      if (failed > 0) call.shared[std::min(failed, bins_) - 1] += 1;
    }
  }

  void compare(const Env& env) const {
    float* state = env.state(kStateWidth);
    const auto start = static_cast<int>(state[kStart]);
    const int now = std::min(start + env.episode_step(), clips_.frames[start].last);
    state[kNow] = static_cast<float>(now);
    const Clips::Frame& frame = clips_.frames[now];

    std::array<double, kAnchorPose> errors{};
    compare_bodies(env, frame, errors);
    errors[kClipEnded] = now == frame.last ? 1 : 0;
    float* output = env.output();
    const int joints = robot_.joint_count;
    for (int i = 0; i < joints; ++i) {
      errors[kJointPosition] += square(frame.qpos[7 + i] - env.qpos()[robot_.qpos[i]]) / joints;
      output[kJoints + i] = static_cast<float>(frame.qpos[7 + i] - robot_.default_pos[i]);
      output[kJoints + joints + i] = static_cast<float>(frame.qvel[6 + i]);
    }
    std::copy(errors.begin(), errors.end(), output);
    const double* anchor = env.frames() + columns_[anchor_];
    write_relative_pose(anchor, wanted(frame, anchor_), output + kAnchorPose);
    output += kJoints + 2 * joints;
    for (const int column : columns_) {
      write_relative_pose(anchor, env.frames() + column, output);
      output += kPoseWidth;
    }
  }

 private:
  static const double* wanted(const Clips::Frame& frame, size_t body) {
    return &frame.bodies[TANDEM_FRAME_WIDTH * body];
  }

  size_t place_of(const Setup& setup, const char* key, const std::string& name) const {
    const auto found = std::find(clips_.bodies.begin(), clips_.bodies.end(), name);
    if (found == clips_.bodies.end())
      setup.reject(key, "\"" + name + "\" is not among \"bodies\"; add it there");
    return found - clips_.bodies.begin();
  }

  // A deployed controller plays the clips itself.
  void publish(const Setup& setup) const {
    Numbers rows;
    for (const Clips::Frame& frame : clips_.frames) {
      rows.insert(rows.end(), frame.qpos.begin() + 7, frame.qpos.end());
      rows.insert(rows.end(), frame.qvel.begin() + 6, frame.qvel.end());
      rows.insert(rows.end(), wanted(frame, anchor_), wanted(frame, anchor_) + 7);
    }
    setup.publish("anchor", clips_.bodies[anchor_]);
    setup.publish("clip_starts", Numbers(clips_.firsts.begin(), clips_.firsts.end()));
    setup.publish("frames", rows);
  }

  int choose_start(const Env& env) const {
    sdk::Random random = env.random();
    if (sampling_ == "start" || env.is_evaluating())
      return clips_.firsts[random.below(std::ssize(clips_.firsts))];
    // Half of the starts stay uniform, so that no part is forgotten.
    const std::span scores(env.shared(), bins_);
    double left = random.uniform() * std::accumulate(scores.begin(), scores.end(), 0.0);
    double share = random.uniform();
    if (sampling_ == "adaptive" && left > 0 && random.uniform() < 0.5) {
      int bin = 0;
      while (bin + 1 < bins_ && (left -= scores[bin]) > 0) ++bin;
      // Up to half a bin early, since a fall begins before it ends the episode.
      share = std::max(0.0, bin + share - 0.5) / bins_;
    }
    const auto frame = static_cast<int>(share * static_cast<double>(clips_.frames.size()));
    return std::min(frame, clips_.frames[frame].last - 1);
  }

  // Bodies are compared with a clip that is moved under the robot's anchor, and turned as it is.
  void compare_bodies(const Env& env, const Clips::Frame& frame,
                      std::array<double, kAnchorPose>& errors) const {
    const double* anchor = env.frames() + columns_[anchor_];
    const double* wanted_anchor = wanted(frame, anchor_);
    errors[kAnchorPosition] = squared_distance(anchor, wanted_anchor);
    errors[kAnchorOrientation] = squared_angle(anchor + 3, wanted_anchor + 3);
    errors[kTiltError] = std::abs(uprightness(anchor + 3) - uprightness(wanted_anchor + 3));
    for (const size_t body : heights_) {
      errors[kHeightError] =
          std::max(errors[kHeightError],
                   std::abs(env.frames()[columns_[body] + 2] - wanted(frame, body)[2]));
    }

    Quaternion yaw{1, 0, 0, 0};
    turn_about_z(yaw.data(),
                 heading(product(anchor + 3, inverse(wanted_anchor + 3).data()).data()));
    const double share = 1.0 / static_cast<double>(columns_.size());
    for (size_t body = 0; body < columns_.size(); ++body) {
      const double* own = env.frames() + columns_[body];
      const double* goal = wanted(frame, body);
      const Vector offset =
          into_frame(inverse(yaw.data()).data(), difference(goal, wanted_anchor).data());
      const Vector aligned{anchor[0] + offset[0], anchor[1] + offset[1], goal[2]};
      const double miss = squared_distance(own, aligned.data());
      errors[kBodyPosition] += share * miss;
      errors[kBodyDistance] += share * std::sqrt(miss);
      errors[kBodyOrientation] +=
          share * squared_angle(own + 3, product(yaw.data(), goal + 3).data());
      errors[kBodyLinearVelocity] += share * squared_distance(own + TANDEM_FRAME_LINEAR_VELOCITY,
                                                              goal + TANDEM_FRAME_LINEAR_VELOCITY);
      errors[kBodyAngularVelocity] +=
          share * squared_distance(own + TANDEM_FRAME_ANGULAR_VELOCITY,
                                   goal + TANDEM_FRAME_ANGULAR_VELOCITY);
    }
  }

  Clips clips_;
  const TandemRobot& robot_;
  size_t anchor_;
  std::vector<size_t> heights_;  // the bodies whose height error counts
  std::string sampling_;
  int bins_;  // of about a second
  std::vector<int> columns_;
};

}  // namespace

Term motion(const Setup& setup) {
  const auto player = std::make_shared<const Player>(setup);
  const auto advance = [player](const Env& env) {
    env.state(Player::kStateWidth)[Player::kStepsSinceMerge] += 1;
    player->compare(env);
  };
  return {.width = player->width(),
          .state_width = Player::kStateWidth,
          .shared_width = player->bins(),
          .run = for_each_env(advance),
          .reset = for_each_env([player](const Env& env) { player->compare(env); }),
          .merge = [player](const TandemTermCall& call) { player->merge(call); },
          .place = for_each_env([player](const Env& env) { player->place(env); })};
}

}  // namespace tandem::tasks
