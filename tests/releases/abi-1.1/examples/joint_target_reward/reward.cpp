// A reward term: the squared distance of the driven joints from a pose.
#include <cmath>

#include "tandem/sdk/term.hpp"

namespace {

using namespace tandem::sdk;

// This runs once, when the task is read. The closure that it returns runs at every step.
Term joint_target(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const Numbers target = setup.numbers("target", kRequired, robot.joint_count);
  return scalar_term([robot, target](const Env& env) {
    double sum = 0;
    for (int i = 0; i < robot.joint_count; ++i) {
      sum += std::pow(env.qpos()[robot.qpos[i]] - target[i], 2);
    }
    return sum;
  });
}

TermMaker look_up(std::string_view kind, std::string_view name) {
  return kind == "reward" && name == "joint_target" ? joint_target : nullptr;
}

}  // namespace

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  static const TandemPlugin plugin{sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                                   find_term<look_up>};
  return &plugin;
}
