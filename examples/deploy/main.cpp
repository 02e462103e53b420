// Runs an exported policy in a control loop, with no Tandem library. Prints a line of JSON each
// step.
#include <iostream>

#include "controller.hpp"

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 7) {
    std::cerr << "usage: deploy EXPORT SCENE.xml SECONDS [FORWARD SIDEWAYS TURN]\n";
    return 2;
  }
  Numbers command(3);
  for (int i = 4; i < argc; ++i) command[i - 4] = std::stod(argv[i]);

  Controller controller(argv[1]);
  const nlohmann::json& description = controller.description;
  Robot robot(argv[2], description.at("joints"), description.at("kp"), description.at("kd"));
  const double period = description.at("control_dt");
  for (auto left = std::lround(std::stod(argv[3]) / period); left > 0; --left) {
    const Numbers& targets = controller.step(robot, command);
    robot.drive(targets, period);
    std::cout << nlohmann::json{{"targets", targets}, {"base", robot.body().position}} << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
