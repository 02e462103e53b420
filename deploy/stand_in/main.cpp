// tandem-stand-in is a Unitree Go2 or G1 in MuJoCo, on the robot's topics and in real time. See
// docs/controller.md.
#include "flags.hpp"
#include "stand_in/console.hpp"
#include "unitree/pacer.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Stands in for a Unitree Go2 or G1, and prints its state as lines of JSON.");
  app.option_defaults()->always_capture_default();
  app.footer(deploy::kConsoleHelp);
  std::string scene;
  deploy::Endpoint endpoint{"lo", 1};
  bool starts_lying = false;
  bool has_band = false;
  double print_seconds = 1;
  app.add_option("scene", scene, "An MJCF file with the robot and a floor")->required();
  deploy::add_endpoint_flags(app, endpoint, "The interface that reaches the controller");
  app.add_flag("--lying", starts_lying, "Start the Go2 on its belly");
  app.add_flag("--band", has_band, "Start with an elastic band holding the robot up");
  app.add_option("--print-seconds", print_seconds, "The time between lines of JSON")
      ->check(deploy::between(deploy::kLinkPeriod, 1e6));
  if (!deploy::parse_flags(app, argc, argv)) return 0;

  deploy::Simulation simulation(scene, starts_lying, has_band);
  deploy::Console console(simulation);
  const deploy::Link link(endpoint, simulation.robot().family, deploy::Link::Side::kRobot);
  const auto steps_per_line = std::lround(print_seconds / deploy::kLinkPeriod);
  deploy::Pacer pacer;
  for (int64_t step = 0; console.poll(); ++step) {
    for (const deploy::LowCommand& command : link.take_commands()) simulation.receive(command);
    simulation.step();
    if (const auto state = console.message()) link.send(*state);
    if (step % steps_per_line == 0) {
      fmt::print("{}\n", simulation.state_as_json());
      std::fflush(stdout);
    }
    pacer.wait();
  }
} catch (const std::exception& error) {
  return deploy::report(error);
}
