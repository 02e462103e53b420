#include "unitree/remote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace deploy {

Buttons parse_buttons(const std::string& names) {
  static constexpr std::array<std::string_view, 16> kByBit{
      "R1", "L1", "Start", "Select", "R2", "L2",    "F1",   "F2",
      "A",  "B",  "X",     "Y",      "up", "right", "down", "left"};
  Buttons buttons = 0;
  std::istringstream stream(names);
  for (std::string name; std::getline(stream, name, '+');) {
    const auto* found = std::find(kByBit.begin(), kByBit.end(), name);
    if (found == kByBit.end()) {
      throw BadInput(
          fmt::format("the remote has no button {}; it has {}", name, fmt::join(kByBit, ", ")));
    }
    buttons |= 1U << (found - kByBit.begin());
  }
  return buttons;
}

}  // namespace deploy
