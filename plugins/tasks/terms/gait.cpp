// Periodic gait rewards, which follow a phase clock, and rewards for standing at a zero command.
#include <algorithm>
#include <numbers>

#include "contact_groups.hpp"
#include "frame.hpp"
#include "ground.hpp"
#include "zero_command.hpp"

namespace tandem::tasks {
namespace {

// Whether the command is zero while the base's planar speed is still over "braking_speed". A biped
// needs recovery steps then, so the gait terms do not penalise them.
class Braking {
 public:
  Braking(const Setup& setup, ZeroCommand is_standing)
      : is_standing_(is_standing), speed_(setup.number("braking_speed", 0, sdk::kNotNegative)) {
    if (speed_ == 0) return;
    if (!is_standing.is_enabled())
      setup.reject("braking_speed", "needs \"rests_with\"; give it too");
    velocity_ = setup.free_base().base_qvel;
  }

  bool operator()(const Env& env) const {
    const double* velocity = env.qvel() + velocity_;
    return speed_ > 0 && is_standing_(env) &&
           square(velocity[0]) + square(velocity[1]) > square(speed_);
  }

 private:
  ZeroCommand is_standing_;
  double speed_;
  int velocity_ = 0;
};

class Gait {
 public:
  Gait(const Setup& setup, size_t feet)
      : clock_(setup.command("gait", 1).column),
        offsets_(setup.numbers("offsets", kRequired, feet)),
        stance_(setup.number("stance", 0.6, sdk::kFraction)),
        is_standing_(setup) {}

  ZeroCommand zero_command() const { return is_standing_; }

  // (frac(clock + offset) - stance) / (1 - stance): from 0 to 1 in swing, and negative in stance.
  double swing_phase(const Env& env, int foot) const {
    const double cycles = env.commands()[clock_] + offsets_[foot];
    return is_standing_(env) ? -1 : (cycles - std::floor(cycles) - stance_) / (1 - stance_);
  }

 private:
  int clock_;
  Numbers offsets_;
  double stance_;
  ZeroCommand is_standing_;
};

// The fraction of the vertical ground reaction force that is on the feet due to swing. Unlike a
// contact flag, it is continuous in the weight shift, which guides a biped to its first step.
Term swing_load(const Setup& setup) {
  const ContactGroups feet = ContactGroups::feet(setup);
  const Gait gait(setup, feet.size());
  return scalar_term([=](const Env& env) {
    double swing_force = 0;
    double total_force = 0;
    for (int foot = 0; foot < feet.size(); ++foot) {
      double force = 0;
      for (const int column : feet.columns(foot))
        force += std::abs(env.contacts()[column + TANDEM_CONTACT_FORCE + 2]);
      total_force += force;
      if (gait.swing_phase(env, foot) >= 0) swing_force += force;
    }
    return total_force > 0 ? swing_force / total_force : 0;
  });
}

// The fraction of the feet that touch the ground in stance, or are off it in swing.
Term gait_contact(const Setup& setup) {
  const ContactGroups contacts = ContactGroups::feet(setup);
  const Gait gait(setup, contacts.size());
  const Braking is_braking(setup, gait.zero_command());
  const auto matches_schedule = [=](const Env& env, int i) {
    if (is_braking(env)) return 1;
    return contacts.touches(env, i) != (gait.swing_phase(env, i) >= 0) ? 1 : 0;
  };
  const int feet = contacts.size();
  return sum_of(feet, matches_schedule, 1.0 / feet);
}

// The mean over the feet of value(swing_phase, height_reward), where
// height_reward(fraction) = exp(-(clearance - fraction * height)^2 / sigma).
template <class Value>
Term foot_height_term(const Setup& setup, Value value) {
  const std::vector<int> positions = setup.frames("feet");
  const Gait gait(setup, positions.size());
  const Ground ground(setup);
  const double height = setup.number("height", kRequired);
  const double sigma = setup.number("sigma", 0.01, sdk::kPositive);
  const Braking is_braking(setup, gait.zero_command());
  const auto foot_reward = [=](const Env& env, int i) {
    return value(gait.swing_phase(env, i), [&](double fraction) {
      if (is_braking(env)) return 1.0;
      return std::exp(-square(ground.clearance(env.frames() + positions[i]) - fraction * height) /
                      sigma);
    });
  };
  const int feet = static_cast<int>(positions.size());
  return sum_of(feet, foot_reward, 1.0 / feet);
}

Term gait_swing(const Setup& setup) {
  return foot_height_term(setup, [](double swing_phase, auto height_reward) {
    return swing_phase >= 0 ? height_reward(1) : 0;
  });
}

Term gait_arc(const Setup& setup) {
  return foot_height_term(setup, [](double swing_phase, auto height_reward) {
    return height_reward(swing_phase >= 0 ? std::sin(std::numbers::pi * swing_phase) : 0);
  });
}

// The capture point of a linear inverted pendulum, x + (v - command) sqrt(height / g), lies between
// the feet when the robot can hold the commanded velocity without a fall (Pratt et al., 2006).
Term capture_point(const Setup& setup) {
  constexpr double kGravity = 9.81;
  const std::vector<int> feet = setup.frames("feet");
  const TandemRobot& robot = setup.free_base();
  const int command = setup.command("velocity", 3).column;
  const double time_constant =
      std::sqrt(setup.number("height", kRequired, sdk::kPositive) / kGravity);
  const double sigma = setup.number("sigma", 0.02, sdk::kPositive);
  return scalar_term([=](const Env& env) {
    const double* pose = env.qpos() + robot.base_qpos;
    const float* base_command = env.commands() + command;
    const double yaw = heading(pose + 3);
    const std::array world_command{
        std::cos(yaw) * base_command[0] - std::sin(yaw) * base_command[1],
        std::sin(yaw) * base_command[0] + std::cos(yaw) * base_command[1]};
    double squared_distance = 0;
    for (int i = 0; i < 2; ++i) {
      double offset =
          pose[i] + time_constant * (env.qvel()[robot.base_qvel + i] - world_command[i]);
      for (const int foot : feet)
        offset -= env.frames()[foot + i] / static_cast<double>(feet.size());
      squared_distance += square(offset);
    }
    return std::exp(-squared_distance / sigma);
  });
}

Term stand_still(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  const ZeroCommand is_standing(setup, "command", "velocity");
  const Braking is_braking(setup, is_standing);
  return sum_of(robot.joint_count, [robot, is_standing, is_braking](const Env& env, int i) {
    return is_standing(env) && !is_braking(env) ? std::abs(env.qvel()[robot.qvel[i]]) : 0;
  });
}

}  // namespace

MakersByKind gait_terms() {
  return {{"reward",
           {{"gait_contact", gait_contact},
            {"gait_swing", gait_swing},
            {"gait_arc", gait_arc},
            {"swing_load", swing_load},
            {"capture_point", capture_point},
            {"stand_still", stand_still}}}};
}

}  // namespace tandem::tasks
