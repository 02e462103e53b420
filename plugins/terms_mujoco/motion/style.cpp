#include "style.hpp"

#include <memory>

#include "ground.hpp"
#include "motion_clips.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

// The base's velocity, angular velocity and gravity in its axes, and its height.
constexpr int kBaseFeatures = 10;

// `qpos` and `qvel` are the base's, and `joint(i)` gives a joint's position.
template <class Joint>
void write_features(const TandemRobot& robot, bool has_base, const double* qpos, const double* qvel,
                    double height, Joint joint, float* output) {
  if (has_base) {
    output = std::copy_n(rotate_inverse(qpos + 3, qvel).begin(), 3, output);
    output = std::copy_n(qvel + 3, 3, output);
    output = std::copy_n(rotate_inverse(qpos + 3, kDown.data()).begin(), 3, output);
    *output++ = static_cast<float>(height);
  }
  for (int i = 0; i < robot.joint_count; ++i) {
    output[i] = static_cast<float>(joint(i) - robot.default_pos[i]);
  }
}

}  // namespace

Term style(const Setup& setup) {
  const TandemRobot& robot = setup.free_base();
  const Ground ground(setup);
  const bool has_base = setup.flag("base", true);
  return {.width = (has_base ? kBaseFeatures : 0) + robot.joint_count,
          .run = for_each_env([ground, has_base, &robot](const Env& env) {
            const double* base = env.qpos() + robot.base_qpos;
            write_features(
                robot, has_base, base, env.qvel() + robot.base_qvel, ground.clearance(base),
                [&](int i) { return env.qpos()[robot.qpos[i]]; }, env.output());
          })};
}

Term style_examples(const Setup& setup) {
  const TandemRobot& robot = setup.free_base();
  const Clips clips(setup);
  const Ground ground(setup);
  const bool has_base = setup.flag("base", true);
  const ptrdiff_t width = (has_base ? kBaseFeatures : 0) + robot.joint_count;
  const auto features = std::make_shared<std::vector<float>>(clips.frames.size() * width);
  const auto firsts = std::make_shared<std::vector<int>>();  // frames that have a successor
  for (int index = 0; index < std::ssize(clips.frames); ++index) {
    const Clips::Frame& frame = clips.frames[index];
    write_features(
        robot, has_base, frame.qpos.data(), frame.qvel.data(), ground.clearance(frame.qpos.data()),
        [&](int i) { return frame.qpos[7 + i]; }, features->data() + index * width);
    if (index < frame.last) firsts->push_back(index);
  }
  return {.width = static_cast<int>(2 * width),
          .run = for_each_env([=](const Env& env) {
            const int first = (*firsts)[env.random().below(std::ssize(*firsts))];
            std::copy_n(features->data() + first * width, 2 * width, env.output());
          })};
}

}  // namespace tandem::tasks
