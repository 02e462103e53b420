// The topics rt/lowstate and rt/lowcmd, over Cyclone DDS. Only a Link opens sockets.
#pragma once

#include "unitree/messages.hpp"
#include "unitree/robots.hpp"

namespace deploy {

// DDS has no ports for a higher one.
constexpr int kLastDomain = 232;

struct Endpoint {
  std::string interface;
  int domain = 0;
};

class Link {
 public:
  enum class Side { kController, kRobot };

  Link(const Endpoint& endpoint, Family family, Side side);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // None of these blocks. A message that cannot be sent is dropped, as the network may drop it.
  void send(const LowCommand& command) const;  // the controller's side
  void send(const LowState& state) const;      // the robot's side
  // What has come from other programs since the last call, oldest first.
  std::vector<LowCommand> take_commands() const;
  std::vector<LowState> take_states() const;  // the controller's side

 private:
  Family family_;
  int32_t domain_, writer_, command_reader_, state_reader_ = 0;
};

}  // namespace deploy
