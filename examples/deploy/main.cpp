// Runs an exported policy in a control loop, with no Tandem library. Prints a line of JSON each
// step.
#include <fmt/format.h>

#include "controller.hpp"

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 7) {
    fmt::print(stderr, "usage: deploy EXPORT SCENE.xml SECONDS [FORWARD SIDEWAYS TURN]\n");
    return 2;
  }
  deploy::Vector command{};
  for (int i = 4; i < argc; ++i) command[i - 4] = std::stod(argv[i]);

  Controller controller(argv[1], argv[2]);
  Robot& robot = controller.robot;
  const double period = controller.description.control_dt;
  for (auto left = std::lround(std::stod(argv[3]) / period); left > 0; --left) {
    const deploy::Numbers targets = controller.step(robot.measure(command));
    robot.drive(targets, period);
    fmt::print("{{\"targets\":[{}],\"base\":[{}]}}\n", fmt::join(targets, ","),
               fmt::join(robot.body().position, ","));
  }
} catch (const std::exception& error) {
  return deploy::report(error);
}
