// tandem-controller runs an export on a Unitree Go2 or G1. See docs/controller.md.
#include "controller/compatibility.hpp"
#include "controller/control_loop.hpp"
#include "flags.hpp"

namespace deploy {
namespace {

void add_flags(CLI::App& app, Settings& settings) {
  const auto add = [&](const char* name, auto& value, double low, double high, const char* help) {
    return app.add_option(name, value, help)->check(between(low, high));
  };
  add_endpoint_flags(app, settings.endpoint,
                     "The interface that reaches the robot. Without it, nothing is sent");
  add("--mode-machine", settings.mode_machine, 1, 255,
      "What the G1 must report: 5, or 4 with 23 joints")
      ->default_str("");
  add("--stand-seconds", settings.stand_seconds, 0.1, 60,
      "The time to stand up: 2 for the Go2, 3 for the G1")
      ->default_str("");
  add("--dead-band", settings.dead_band, 0, 0.9, "The share of a stick's travel that counts as 0");
  add("--max-tilt", settings.max_tilt, 0.01, 3, "The tilt that is a fault, in radians");
  add("--state-timeout", settings.state_timeout, 0.005, 600,
      "The age at which the state is stale, in seconds");
  add("--inference-timeout", settings.inference_timeout, 0.005, 600,
      "The time after which an inference is late, in seconds");
  add("--connect-timeout", settings.connect_timeout, 0.1, 3600,
      "How long to wait for the first state, in seconds");
  add("--listen-seconds", settings.listen_seconds, 0.1, 600,
      "How long rt/lowcmd must be silent before the controller takes over");
  add("--exit-seconds", settings.exit_seconds, 0.1, 600, "How long to send damping before exit");
  app.add_flag("--ignore-crc", settings.ignores_crc,
               "Accept states with a wrong CRC, for a simulator that sets none");
}

void add_robot_defaults(const RobotModel& robot, Settings& settings) {
  if (settings.stand_seconds == 0) settings.stand_seconds = robot.stand_seconds;
  if (settings.mode_machine == 0) settings.mode_machine = robot.mode_machine;
  if (settings.mode_machine == robot.mode_machine) return;
  if (robot.mode_machine == 0)
    throw BadInput(fmt::format("--mode-machine: the {} has none; leave it out", robot.name));
  for (const RobotModel& other : robot_models()) {
    if (other.mode_machine != settings.mode_machine) continue;
    throw BadInput(fmt::format(
        "--mode-machine {} is a {}, and the export is for a {}; train on the robot's own model",
        other.mode_machine, other.name, robot.name));
  }
}

}  // namespace
}  // namespace deploy

int main(int argc, char** argv) try {
  CLI::App app("Runs an exported policy on a Unitree Go2 or G1.");
  app.option_defaults()->always_capture_default();
  std::string folder;
  deploy::Settings settings;
  app.add_option("export", folder, "The folder with policy.onnx, such as RUN/export")->required();
  deploy::add_flags(app, settings);
  if (!deploy::parse_flags(app, argc, argv)) return 0;

  deploy::Policy policy(folder);
  const deploy::RobotModel& robot = deploy::robot_for(policy.description);
  deploy::add_robot_defaults(robot, settings);
  fmt::print("{}: a policy for the {} at {:g} Hz, whose test vectors hold\n", folder, robot.name,
             1 / policy.description.control_dt);
  if (settings.endpoint.interface.empty()) {
    fmt::print("nothing was sent; give --network INTERFACE to run it\n");
  } else {
    deploy::control(robot, policy, settings);
  }
} catch (const std::exception& error) {
  return deploy::report(error);
}
