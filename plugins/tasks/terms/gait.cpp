// Rewards for stepping in time with a clock, and for standing still when told to.
#include <algorithm>
#include <numbers>

#include "frame.hpp"
#include "ground.hpp"
#include "rest.hpp"

namespace tandem::tasks {
namespace {

// Whether the robot is told to stand, and its base still moves faster than "braking_speed". A biped
// needs further steps then, which no term should charge for.
class Braking {
 public:
  Braking(const Setup& setup, Rest rests)
      : rests_(rests), speed_(setup.number("braking_speed", 0, sdk::kNotNegative)) {
    if (speed_ == 0) return;
    if (!rests.is_possible()) setup.reject("braking_speed", "needs \"rests_with\"; give it too");
    velocity_ = setup.free_base().base_qvel;
  }

  bool operator()(const Env& env) const {
    const double* velocity = env.qvel() + velocity_;
    return speed_ > 0 && rests_(env) && square(velocity[0]) + square(velocity[1]) > square(speed_);
  }

 private:
  Rest rests_;
  double speed_;
  int velocity_ = 0;
};

class Gait {
 public:
  Gait(const Setup& setup, size_t feet)
      : clock_(setup.command("gait", 1).column),
        offsets_(setup.numbers("offsets", kRequired, feet)),
        stance_(setup.number("stance", 0.6, sdk::kFraction)),
        rests_(setup) {}

  Rest rests() const { return rests_; }

  // How far the foot is through its swing, from 0 to 1. Negative in stance.
  double swing(const Env& env, int foot) const {
    const double cycles = env.commands()[clock_] + offsets_[foot];
    return rests_(env) ? -1 : (cycles - std::floor(cycles) - stance_) / (1 - stance_);
  }

 private:
  int clock_;
  Numbers offsets_;
  double stance_;
  Rest rests_;
};

sdk::Texts foot_names(const Setup& setup) {
  sdk::Texts names = setup.texts("feet", kRequired);
  if (names.empty()) setup.reject("feet", "is empty; list at least one name");
  return names;
}

// The named geom, or with the prefix "body:", all of that body's.
std::vector<int> geoms_of(const Setup& setup, const std::string& name) {
  constexpr std::string_view kPrefix = "body:";
  if (!name.starts_with(kPrefix)) return {setup.object("feet", TANDEM_OBJECT_GEOM, name)};
  const int body = setup.object("feet", TANDEM_OBJECT_BODY, name.substr(kPrefix.size()));
  std::vector<int> geoms;
  for (int geom = 0; geom < setup.model().geoms.count; ++geom) {
    if (setup.model().geom_body[geom] == body) geoms.push_back(geom);
  }
  if (geoms.empty()) setup.reject("feet", name + " has no geom; name a body that has one");
  return geoms;
}

// For each foot, the columns of its geoms' contacts with the ground.
std::vector<std::vector<int>> foot_contacts(const Setup& setup) {
  const std::string ground = setup.text("ground", "");
  const int other = ground.empty() ? -1 : setup.object("ground", TANDEM_OBJECT_GEOM, ground);
  std::vector<std::vector<int>> feet;
  for (const std::string& name : foot_names(setup)) {
    for (int& geom : feet.emplace_back(geoms_of(setup, name))) {
      geom = setup.contact(geom, other);
    }
  }
  return feet;
}

// Unlike contact, it changes as the weight shifts, and so leads a biped to its first step.
Term swing_load(const Setup& setup) {
  const std::vector<std::vector<int>> feet = foot_contacts(setup);
  const Gait gait(setup, feet.size());
  return scalar_term([=](const Env& env) {
    double swinging = 0;
    double total = 0;
    for (int foot = 0; foot < std::ssize(feet); ++foot) {
      double load = 0;
      for (const int column : feet[foot])
        load += std::abs(env.contacts()[column + TANDEM_CONTACT_FORCE + 2]);
      total += load;
      if (gait.swing(env, foot) >= 0) swinging += load;
    }
    return total > 0 ? swinging / total : 0;
  });
}

Term gait_contact(const Setup& setup) {
  const std::vector<std::vector<int>> counts = foot_contacts(setup);
  const Gait gait(setup, counts.size());
  const Braking brakes(setup, gait.rests());
  const auto agrees = [=](const Env& env, int i) {
    if (brakes(env)) return 1;
    const bool touches = std::any_of(counts[i].begin(), counts[i].end(), [&](int column) {
      return env.contacts()[column + TANDEM_CONTACT_COUNT] > 0;
    });
    return touches != (gait.swing(env, i) >= 0) ? 1 : 0;
  };
  const int feet = static_cast<int>(counts.size());
  return sum_of(feet, agrees, 1.0 / feet);
}

std::vector<int> foot_positions(const Setup& setup) {
  std::vector<int> columns;
  for (const std::string& foot : foot_names(setup)) {
    columns.push_back(setup.frame("feet", foot) + TANDEM_FRAME_POSITION);
  }
  return columns;
}

// The mean over feet of value(swing, closeness), where closeness(share) says how near
// the foot is to that share of the setting "height".
template <class Value>
Term by_foot_height(const Setup& setup, Value value) {
  const std::vector<int> positions = foot_positions(setup);
  const Gait gait(setup, positions.size());
  const Ground ground(setup);
  const double height = setup.number("height", kRequired);
  const double sigma = setup.number("sigma", 0.01, sdk::kPositive);
  const Braking brakes(setup, gait.rests());
  const auto part = [=](const Env& env, int i) {
    return value(gait.swing(env, i), [&](double share) {
      if (brakes(env)) return 1.0;
      return std::exp(-square(ground.clearance(env.frames() + positions[i]) - share * height) /
                      sigma);
    });
  };
  const int feet = static_cast<int>(positions.size());
  return sum_of(feet, part, 1.0 / feet);
}

Term gait_swing(const Setup& setup) {
  return by_foot_height(setup,
                        [](double swing, auto closeness) { return swing >= 0 ? closeness(1) : 0; });
}

Term gait_arc(const Setup& setup) {
  return by_foot_height(setup, [](double swing, auto closeness) {
    return closeness(swing >= 0 ? std::sin(std::numbers::pi * swing) : 0);
  });
}

// The capture point of a linear inverted pendulum, x + (v - command) sqrt(height / g), lies between
// the feet when the robot can hold the commanded velocity without a fall (Pratt et al., 2006).
Term capture_point(const Setup& setup) {
  constexpr double kGravity = 9.81;
  const std::vector<int> feet = foot_positions(setup);
  const TandemRobot& robot = setup.free_base();
  const int command = setup.command("velocity", 3).column;
  const double time_constant =
      std::sqrt(setup.number("height", kRequired, sdk::kPositive) / kGravity);
  const double sigma = setup.number("sigma", 0.02, sdk::kPositive);
  return scalar_term([=](const Env& env) {
    const double* pose = env.qpos() + robot.base_qpos;
    const float* local = env.commands() + command;
    const double yaw = heading(pose + 3);
    const std::array wanted{std::cos(yaw) * local[0] - std::sin(yaw) * local[1],
                            std::sin(yaw) * local[0] + std::cos(yaw) * local[1]};
    double squared_distance = 0;
    for (int i = 0; i < 2; ++i) {
      double offset = pose[i] + time_constant * (env.qvel()[robot.base_qvel + i] - wanted[i]);
      for (const int foot : feet)
        offset -= env.frames()[foot + i] / static_cast<double>(feet.size());
      squared_distance += square(offset);
    }
    return std::exp(-squared_distance / sigma);
  });
}

Term stand_still(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const Rest rests(setup, "command", "velocity");
  const Braking brakes(setup, rests);
  return sum_of(robot.joint_count, [robot, rests, brakes](const Env& env, int i) {
    return rests(env) && !brakes(env) ? std::abs(env.qvel()[robot.qvel[i]]) : 0;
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
