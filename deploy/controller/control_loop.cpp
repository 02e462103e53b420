#include "controller/control_loop.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "controller/state_machine.hpp"
#include "unitree/pacer.hpp"

namespace deploy {
namespace {

// SIGTSTP is among them because the motors would keep a suspended controller's last command.
constexpr std::array<std::pair<int, const char*>, 5> kStopSignals{{{SIGINT, "SIGINT"},
                                                                   {SIGTERM, "SIGTERM"},
                                                                   {SIGHUP, "SIGHUP"},
                                                                   {SIGQUIT, "SIGQUIT"},
                                                                   {SIGTSTP, "SIGTSTP"}}};
std::atomic<const char*> stop_signal = nullptr;

void handle_signals() {
  for (const auto& stop : kStopSignals) {
    std::signal(stop.first, [](int received) {
      for (const auto& [number, name] : kStopSignals) {
        if (number == received) stop_signal = name;
      }
    });
  }
  // Neither a closed pipe nor a terminal that forbids output may stop the loop.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTTOU, SIG_IGN);
}

class ControlLoop {
 public:
  ControlLoop(const RobotModel& robot, Policy& policy, const Settings& settings)
      : robot_(robot),
        settings_(settings),
        monitor_(robot, settings),
        machine_(robot, policy, settings, monitor_, log_),
        link_(settings.endpoint, robot.family, Link::Side::kController) {}

  void run() {
    if (!connect()) return;
    log_.print(fmt::format("passive: connected; {} stands, {} returns to passive",
                           robot_.stand_buttons, kPassiveButtons));
    try {
      while (stop_signal == nullptr) cycle();
    } catch (const std::exception& error) {
      damp(error.what());
      throw;
    }
    damp(stop_signal.load());
  }

 private:
  // Waits for the robot's state, and then listens for other senders. False after a signal.
  bool connect() {
    log_.print(fmt::format("waiting for the robot on {}, in domain {}",
                           settings_.endpoint.interface, settings_.endpoint.domain));
    double listens_until = HUGE_VAL;
    for (; stop_signal == nullptr; pacer_.wait()) {
      const double now = pacer_.seconds();
      if (!link_.take_commands().empty()) monitor_.hear_other_sender(now);
      for (const LowState& state : link_.take_states()) monitor_.receive(state, now);
      if (const std::string conflict = monitor_.conflict(now); !conflict.empty())
        throw std::runtime_error(conflict);
      if (monitor_.has_state()) {
        listens_until = std::min(listens_until, now + settings_.listen_seconds);
        if (now >= listens_until) return true;
      } else if (now > settings_.connect_timeout) {
        throw std::runtime_error(monitor_.staleness(now) +
                                 "; check the cable, --network and --domain");
      }
    }
    return false;
  }

  void cycle() {
    const double now = pacer_.seconds();
    if (!link_.take_commands().empty()) monitor_.hear_other_sender(now);
    // Before any new state, so that a stall of this loop counts as stale state too.
    machine_.check(now);
    for (const LowState& state : link_.take_states()) {
      monitor_.receive(state, now);
      machine_.react(now);
    }
    send(now);
  }

  // The buttons no longer count.
  void damp(const std::string& cause) {
    machine_.go_passive(cause);
    // Counting messages keeps a stall from using up the time.
    for (auto left = std::lround(settings_.exit_seconds / kLinkPeriod); left > 0; --left)
      send(pacer_.seconds());
    log_.print(fmt::format("exit: {}, after {} s of damping", cause, settings_.exit_seconds));
  }

  void send(double now) {
    link_.send(machine_.command(now));
    pacer_.wait();
  }

  const RobotModel& robot_;
  const Settings& settings_;
  Log log_;
  Monitor monitor_;
  StateMachine machine_;
  Link link_;
  Pacer pacer_;
};

}  // namespace

void control(const RobotModel& robot, Policy& policy, const Settings& settings) {
  handle_signals();
  ControlLoop(robot, policy, settings).run();
}

}  // namespace deploy
