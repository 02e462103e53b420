// Terms for a hand that turns an object.
#include <algorithm>
#include <memory>

#include "frame.hpp"
#include "grasps.hpp"

namespace tandem::tasks {
namespace {

int free_joint_qpos(const Setup& setup, const std::string& body_name) {
  const TandemModelInfo& model = setup.model();
  const int body = setup.object("object", TANDEM_OBJECT_BODY, body_name);
  for (int joint = 0; joint < model.joints.count; ++joint) {
    if (model.joint_body[joint] == body && model.joint_type[joint] == TANDEM_JOINT_FREE) {
      return model.joint_qpos[joint];
    }
  }
  setup.reject("object", "\"" + body_name + "\" has no free joint; name a body that has one");
}

Term grasp(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const std::string object = setup.text("object", kRequired);
  const int object_qpos = free_joint_qpos(setup, object);
  const auto grasps = std::make_shared<const Numbers>(find_grasps(setup, object));
  const ptrdiff_t width = robot.joint_count + 7;
  return {.reset = for_each_env([=](const Env& env) {
            const double* row =
                grasps->data() + width * env.random().below(std::ssize(*grasps) / width);
            for (int i = 0; i < robot.joint_count; ++i) {
              env.ctrl()[robot.actuators[i]] = env.qpos()[robot.qpos[i]] = row[i];
            }
            std::copy_n(row + robot.joint_count, 7, env.qpos() + object_qpos);
          })};
}

// `value(pose before, pose now)` of the frame over the last control step. Unlike a velocity at the
// step's end, it cannot be earned by shaking.
template <class Value>
Term over_step(const Setup& setup, Value value) {
  constexpr int kWidth = 7;
  const Frame frame(setup);
  const auto remember = [=](const Env& env) {
    std::copy_n(frame.position(env), kWidth, env.state(kWidth));
  };
  const auto run = [=](const Env& env) {
    std::array<double, kWidth> before{};
    std::copy_n(env.state(kWidth), kWidth, before.begin());
    *env.output() = static_cast<float>(value(before.data(), frame.position(env)));
    remember(env);
  };
  return {
      .width = 1, .state_width = kWidth, .run = for_each_env(run), .reset = for_each_env(remember)};
}

Term spin(const Setup& setup) {
  const double most = setup.number("most", 1000, sdk::kPositive);
  return over_step(setup,
                   [=, dt = setup.robot().control_dt](const double* before, const double* now) {
                     return std::clamp(turn_between(before + 3, now + 3)[2] / dt, -most, most);
                   });
}

Term speed(const Setup& setup) {
  return over_step(setup, [dt = setup.robot().control_dt](const double* before, const double* now) {
    return std::sqrt(squared_distance(before, now)) / dt;
  });
}

}  // namespace

MakersByKind hand_terms() {
  return {{"event", {{"grasp", grasp}}}, {"reward", {{"spin", spin}, {"speed", speed}}}};
}

}  // namespace tandem::tasks
