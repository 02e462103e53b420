// Unitree's remote, as the 40 bytes of `wireless_remote` in a state message.
#pragma once

#include <cstdint>

#include "common.hpp"

namespace deploy {

using Buttons = uint16_t;

// From names joined by plus signs, as in "L2+A". Throws BadInput for an unknown name.
Buttons parse_buttons(const std::string& names);

// A stick goes from -1 to 1, and is positive to the right or forward.
struct Remote {
  std::array<uint8_t, 2> header{};
  Buttons buttons = 0;
  float lx = 0, rx = 0, ry = 0, l2 = 0, ly = 0;
  std::array<uint8_t, 16> unused{};

  bool holds(Buttons all) const { return (buttons & all) == all; }
};
static_assert(sizeof(Remote) == 40);

}  // namespace deploy
