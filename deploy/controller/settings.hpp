// The controller's flags. Times are in seconds.
#pragma once

#include "unitree/link.hpp"

namespace deploy {

struct Settings {
  Endpoint endpoint;
  int mode_machine = 0;  // main() gives the robot's own to these two, unless a flag does
  double stand_seconds = 0;
  double dead_band = 0.1;
  double max_tilt = 1;
  double state_timeout = 0.1;
  double inference_timeout = 0.04;
  double connect_timeout = 10;
  double listen_seconds = 1;
  double exit_seconds = 1;
  bool ignores_crc = false;
};

}  // namespace deploy
