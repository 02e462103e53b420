#include "grasp_event.hpp"

#include <algorithm>
#include <memory>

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

}  // namespace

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

}  // namespace tandem::tasks
