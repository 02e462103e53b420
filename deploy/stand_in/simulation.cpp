#include "stand_in/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "unitree/pacer.hpp"

namespace deploy {
namespace {

constexpr double kLyingHeight = 0.12;
// The band's springs and dampers, for each kilogram of the robot.
constexpr double kBandStiffness = 200, kBandDamping = 20;
constexpr double kBandAngularStiffness = 15, kBandAngularDamping = 1.5;

}  // namespace

Simulation::Simulation(const std::string& file, bool starts_lying, bool has_band)
    : scene_(file),
      robot_(find_robot(scene_.driven_joints(), file)),
      starts_lying_(starts_lying),
      base_joint_(scene_.model->body_jntadr[scene_.base()]),
      standing_height_(scene_.body().position[2]) {
  if (base_joint_ < 0 || scene_.model->jnt_type[base_joint_] != mjJNT_FREE)
    throw BadInput(file + ": the robot's base is fixed; give it a <freejoint/>");
  if (starts_lying && !robot_.crouches)
    throw BadInput("--lying: the " + robot_.name + " cannot stand up from the floor; use --band");
  // Explicit damping would be unstable at the stand state's gains.
  scene_.model->opt.integrator = mjINT_IMPLICITFAST;
  scene_.model->opt.timestep = kLinkPeriod;
  for (const Motor& motor : robot_.motors) actuators_.push_back(scene_.add_motor(motor.joint));
  reset();
  if (has_band) attach_band(0);
}

void Simulation::reset() {
  scene_.reset();
  if (starts_lying_) {
    base_pose()[2] = kLyingHeight;
    for (size_t i = 0; i < actuators_.size(); ++i)
      scene_.position(actuators_[i]) = robot_.motors[i].crouched;
  }
  scene_.advance(0);
}

std::string Simulation::problem_with(const LowCommand& command) const {
  if (!command.has_valid_crc) return "crc";
  if (!command.has_valid_header) return "header";
  if (command.mode_machine != robot_.mode_machine) return "mode_machine";
  for (const std::optional<MotorCommand>& motor : command.motors) {
    if (motor && !std::isfinite(motor->q + motor->dq + motor->tau + motor->kp + motor->kd))
      return "nan";
  }
  return "";
}

void Simulation::receive(const LowCommand& command) {
  if (const std::string problem = problem_with(command); !problem.empty()) {
    ++rejected_;
    rejection_ = problem;
    return;
  }
  ++accepted_;
  command_ = command;
  for (size_t i = 0; i < actuators_.size(); ++i)
    scene_.command(actuators_[i], command.motors[robot_.motors[i].index].value_or(MotorCommand{}));
}

void Simulation::step() {
  if (band_anchor_) pull_band();
  scene_.advance(kLinkPeriod);
  ++steps_;
}

double Simulation::seconds() const { return static_cast<double>(steps_) * kLinkPeriod; }

LowState Simulation::state() const {
  const Body base = scene_.body();
  LowState state;
  state.tick = static_cast<uint32_t>(std::llround(seconds() * 1000));
  state.mode_machine = robot_.mode_machine;
  state.orientation = base.orientation;
  state.angular_velocity = base.angular_velocity;
  for (size_t i = 0; i < actuators_.size(); ++i) {
    const int actuator = actuators_[i];
    state.motors[robot_.motors[i].index] = {scene_.position(actuator), scene_.velocity(actuator),
                                            scene_.torque(actuator)};
  }
  return state;
}

std::string Simulation::state_as_json() const {
  const Body base = scene_.body();
  std::string line = fmt::format(
      R"({{"time":{:.3f},"accepted":{},"rejected":{},"rejection":"{}","band":{},"tilt":{:.3f})",
      seconds(), accepted_, rejected_, rejection_, band_anchor_.has_value(),
      tilt_of(base.orientation));
  const auto add_list = [&](const char* key, std::span<const double> values) {
    line += fmt::format(R"(,"{}":[{:.3f}])", key, fmt::join(values, ","));
  };
  add_list("position", base.position);
  add_list("velocity",
           Vector{base.linear_velocity[0], base.linear_velocity[1], base.angular_velocity[2]});

  // By motor index, with zeros where the robot has no motor or it is off.
  const LowState now = state();
  Numbers q, tau, target, kp, kd;
  for (size_t i = 0; i <= robot_.motors.back().index; ++i) {
    const MotorCommand motor = command_.motors[i].value_or(MotorCommand{});
    q.push_back(now.motors[i].q);
    tau.push_back(now.motors[i].tau);
    target.push_back(motor.q);
    kp.push_back(motor.kp);
    kd.push_back(motor.kd);
  }
  add_list("q", q);
  add_list("tau", tau);
  add_list("target", target);
  add_list("kp", kp);
  add_list("kd", kd);
  return line + "}";
}

void Simulation::attach_band(double lift) {
  const mjtNum* pose = base_pose();
  const double sag = -scene_.model->opt.gravity[2] / kBandStiffness;
  band_anchor_ = {pose[0], pose[1], standing_height_ + lift + sag};
  band_heading_ = {pose[3], 0, 0, pose[6]};
  mju_normalize4(band_heading_.data());
  set_base_damping(kBandDamping * mass(), kBandAngularDamping * mass());
}

void Simulation::release_band() {
  band_anchor_.reset();
  set_base_damping(0, 0);
  mju_zero(scene_.data->qfrc_applied + base_dof(), 6);
}

void Simulation::set_base_damping(double linear, double angular) {
  std::fill_n(scene_.model->dof_damping + base_dof(), 3, linear);
  std::fill_n(scene_.model->dof_damping + base_dof() + 3, 3, angular);
}

// A free joint takes its force in the world's axes, and its torque in the body's.
void Simulation::pull_band() {
  mjtNum* force = scene_.data->qfrc_applied + base_dof();
  mju_sub3(force, band_anchor_->data(), base_pose());
  mju_scl3(force, force, kBandStiffness * mass());
  mju_subQuat(force + 3, band_heading_.data(), base_pose() + 3);
  mju_scl3(force + 3, force + 3, kBandAngularStiffness * mass());
}

void Simulation::tilt(double radians) {
  const Vector forward{1, 0, 0};
  mju_quatIntegrate(base_pose() + 3, forward.data(), radians);
  base_pose()[2] += standing_height_ / 2;
}

}  // namespace deploy
