// Lines on standard input, which work the remote and the band and cause faults.
#pragma once

#include "stand_in/simulation.hpp"

namespace deploy {

constexpr const char* kConsoleHelp = R"(Lines on standard input, whose end stops the program:
  press BUTTONS    hold them for 0.2 s and release them, as in: press L2+A
  hold [BUTTONS]   hold these, and release the others
  sticks LY LX RX  each from -1 to 1: forward, right, and turning right
  wait SECONDS     before the next line
  band METRES|off  hold the base this far above its standing height, or release it
  tilt RADIANS     roll the robot
  fault NAME       from now on: nan, silence, crc, frozen or none
  reset            return to the first pose)";

class Console {
 public:
  explicit Console(Simulation& simulation) : simulation_(simulation) {}

  // Obeys the lines that are due, without blocking. False at the end of the input. A bad line
  // throws BadInput, unless a person typed it.
  bool poll();
  // The message to send, with the remote and the fault. None during silence.
  std::optional<LowState> message();

 private:
  void read_available();
  void obey(const std::string& line);

  Simulation& simulation_;
  std::string input_;
  bool has_ended_ = false;
  double resumes_at_ = 0;
  std::optional<double> releases_at_;
  Remote remote_;
  std::string fault_ = "none";
  LowState last_;
};

}  // namespace deploy
