// Terms that say what the robot should do.
#include <algorithm>
#include <array>
#include <numbers>

#include "geometry.hpp"
#include "rotation.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

// The share of a command's ranges that is in use. It rises linearly from `start` to 1.
class RangeCurriculum {
 public:
  explicit RangeCurriculum(const Setup& setup) {
    const sdk::Settings settings = setup.section("curriculum");
    if (settings.keys().empty()) return;
    start_ = settings.number("start", 0.1, sdk::kFraction);
    steps_ = settings.integer("steps", kRequired, {1});
  }

  // The range, shrunk toward the point `centre` within it.
  Bounds narrow(const Env& env, Bounds range, double centre) const {
    const auto step = static_cast<double>(env.run_step());
    if (step >= steps_ || env.is_evaluating()) return range;
    const double share = std::lerp(start_, 1.0, step / steps_);
    return {std::lerp(centre, range.low, share), std::lerp(centre, range.high, share)};
  }
  Bounds narrow_to_zero(const Env& env, Bounds range) const {
    return narrow(env, range, std::clamp(0.0, range.low, range.high));
  }
  double draw(const Env& env, sdk::Random& random, Bounds range) const {
    const auto [low, high] = narrow(env, range, (range.low + range.high) / 2);
    return random.uniform(low, high);
  }

 private:
  double start_ = 1, steps_ = 0;
};

// A command that `draw(env, random, state)` writes at each reset and after "resample_seconds".
template <class Draw>
Term resampled(const Setup& setup, int width, int own_state_width, Draw draw) {
  const Bounds seconds = setup.interval("resample_seconds", Numbers{0, 0}, {0, kMaxSeconds});
  const int period = seconds.high > 0 ? std::max(steps_in(setup, seconds.high), 1) : 0;
  // With a range of times, the state ends with the step of the next draw.
  const bool varies = seconds.low < seconds.high;
  const int state_width = own_state_width + (varies ? 1 : 0);
  const auto draw_now = [=, dt = setup.robot().control_dt](const Env& env) {
    sdk::Random random = env.random();
    draw(env, random, env.state(state_width));
    if (!varies) return;
    const double steps = std::max(1.0, std::round(random.uniform(seconds.low, seconds.high) / dt));
    env.state(state_width)[own_state_width] = static_cast<float>(env.episode_step() + steps);
  };
  const auto draw_when_due = [=](const Env& env) {
    const bool is_due =
        varies ? env.episode_step() >= static_cast<int>(env.state(state_width)[own_state_width])
               : period > 0 && env.episode_step() % period == 0;
    if (is_due) draw_now(env);
  };
  return {.width = width,
          .state_width = state_width,
          .reset = for_each_env(draw_now),
          .resample = for_each_env(draw_when_due)};
}

// Where the state has a heading, yaw rate = gain * wrap(heading - yaw), within the range.
void steer_to_heading(const Setup& setup, double gain, Bounds range,
                      const RangeCurriculum& curriculum, Term& term) {
  const int quaternion = setup.free_base().base_qpos + 3;
  const sdk::TermFunction steer = for_each_env([=, width = term.state_width](const Env& env) {
    const float target = *env.state(width);
    if (std::isnan(target)) return;
    const double error =
        std::remainder(target - heading(env.qpos() + quaternion), 2 * std::numbers::pi);
    const auto [low, high] = curriculum.narrow_to_zero(env, range);
    env.output()[2] = static_cast<float>(std::clamp(gain * error, low, high));
  });
  for (sdk::TermFunction* function : {&term.reset, &term.resample}) {
    *function = [steer, draw = *function](const TandemTermCall& call) {
      draw(call);
      steer(call);
    };
  }
}

Term velocity(const Setup& setup) {
  const std::array ranges{setup.interval("x", kRequired), setup.interval("y", kRequired),
                          setup.interval("yaw", kRequired)};
  const double standing = setup.number("standing_fraction", 0, sdk::kFraction);
  const double steered = setup.number("heading_fraction", 0, sdk::kFraction);
  const double gain = setup.number("heading_gain", 0.5, sdk::kPositive);
  if (steered == 0 && gain != 0.5)
    setup.warn("heading_gain", R"(has no effect without "heading_fraction")");
  const RangeCurriculum curriculum(setup);
  setup.publish("low", Numbers{ranges[0].low, ranges[1].low, ranges[2].low});
  setup.publish("high", Numbers{ranges[0].high, ranges[1].high, ranges[2].high});

  const auto draw = [=](const Env& env, sdk::Random& random, float* target_heading) {
    const bool stands = random.uniform() < standing;
    for (int i = 0; i < 3; ++i) {
      const auto [low, high] = curriculum.narrow_to_zero(env, ranges[i]);
      env.output()[i] = stands ? 0 : static_cast<float>(random.uniform(low, high));
    }
    if (steered == 0) return;
    const bool steers = !stands && random.uniform() < steered;
    *target_heading =
        steers ? static_cast<float>(random.uniform(-std::numbers::pi, std::numbers::pi)) : NAN;
  };
  Term term = resampled(setup, 3, steered > 0 ? 1 : 0, draw);
  term.mirror = Mirror::in_place({1, -1, -1});
  if (steered > 0) steer_to_heading(setup, gain, ranges[2], curriculum, term);
  return term;
}

Term uniform(const Setup& setup) {
  const Numbers low = setup.numbers("low", kRequired);
  if (low.empty()) setup.reject("low", "is empty; give a number for each value");
  const Numbers high = setup.numbers("high", kRequired, low.size());
  if (!std::equal(low.begin(), low.end(), high.begin(), std::less_equal())) {
    setup.reject("high", R"(has a value below that of "low"; exchange them)");
  }
  const RangeCurriculum curriculum(setup);
  setup.publish("low", low);
  setup.publish("high", high);
  return resampled(
      setup, static_cast<int>(low.size()), 0,
      [=](const Env& env, sdk::Random& random, float* /*state*/) {
        for (size_t i = 0; i < low.size(); ++i) {
          env.output()[i] = static_cast<float>(curriculum.draw(env, random, {low[i], high[i]}));
        }
      });
}

// A position, and the quaternion of a roll, a pitch and a yaw.
Term pose_command(const Setup& setup) {
  std::vector<Bounds> ranges;
  for (const char* key : {"x", "y", "z", "roll", "pitch", "yaw"}) {
    ranges.push_back(setup.interval(key, Numbers{0, 0}));
  }
  const RangeCurriculum curriculum(setup);
  return resampled(setup, 7, 0, [=](const Env& env, sdk::Random& random, float* /*state*/) {
    std::array<double, 6> drawn{};
    for (int i = 0; i < 6; ++i) drawn[i] = curriculum.draw(env, random, ranges[i]);
    std::copy_n(drawn.begin(), 3, env.output());
    std::copy_n(from_euler(drawn[3], drawn[4], drawn[5]).begin(), 4, env.output() + 3);
  });
}

// The frame's positions at random joint positions. Evaluation draws from points of its own.
Term reachable(const Setup& setup) {
  constexpr size_t kPoints = 2048, kTrials = 8 * kPoints;
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry) setup.reject("", kNoGeometry);
  TandemFrame frame = setup.names("frame").frame(setup.text("frame", kRequired));
  frame.object = geometry->from_engine_index(frame.type, frame.object);
  if (frame.object < 0) setup.reject("frame", kNoGeometry);
  const TandemRobot& robot = setup.robot();
  const Numbers spread = setup.per_joint("spread", robot, 1, sdk::kNotNegative);
  const double lowest = setup.number("lowest", -1e3);

  std::vector<Vector> points;
  sdk::Random sampler(sdk::derive_key(0, "reachable"));
  for (size_t trial = 0; trial < kTrials && points.size() < 2 * kPoints; ++trial) {
    Numbers joints(robot.joint_count);
    for (int i = 0; i < robot.joint_count; ++i) {
      const auto [low, high] = joint_limits(setup.model(), robot, i);
      joints[i] = sampler.uniform(std::max(low, robot.default_pos[i] - spread[i]),
                                  std::min(high, robot.default_pos[i] + spread[i]));
    }
    const Pose pose = geometry->pose_at(frame, joints.data());
    if (pose[2] >= lowest) points.push_back(vector_at(pose.data()));
  }
  if (points.size() < kPoints) setup.reject("lowest", "the frame is seldom this high; lower it");
  return resampled(setup, 3, 0, [points](const Env& env, sdk::Random& random, float* /*state*/) {
    const size_t index = 2 * random.below(std::ssize(points) / 2) + (env.is_evaluating() ? 1 : 0);
    std::copy_n(points[index].begin(), 3, env.output());
  });
}

// The phase, in cycles. It is computed from the episode's time, so rounding does not build up.
Term gait_clock(const Setup& setup) {
  const double frequency = setup.number("frequency", kRequired, sdk::kPositive);
  const bool random_start = setup.flag("random_start", true);
  const double cycles_per_step = frequency * setup.robot().control_dt;
  setup.publish("frequency", frequency);

  const auto tick = [=](const Env& env) {
    const double cycles = *env.state(1) + cycles_per_step * env.episode_step();
    *env.output() = static_cast<float>(cycles - std::floor(cycles));
  };
  const auto restart = [=](const Env& env) {
    *env.state(1) = random_start ? static_cast<float>(env.random().uniform()) : 0;
    tick(env);
  };
  return {.width = 1, .state_width = 1, .run = for_each_env(tick), .reset = for_each_env(restart)};
}

}  // namespace

Makers commands() {
  return {{"velocity", velocity},
          {"uniform", uniform},
          {"pose", pose_command},
          {"reachable", reachable},
          {"gait_clock", gait_clock}};
}

}  // namespace tandem::tasks
