// The gains of a walking robot's servos.
#include <algorithm>

#include "task_file.hpp"

namespace tandem::drafting {
namespace {

// A bent leg must carry its share of the weight. A biped is an inverted pendulum on its ankles, and
// stands only if they are stiffer together than weight * height.
double leg_stiffness(const Draft& draft, double place) {
  const double load = draft.weight() * draft.height;
  if (!draft.is_biped()) return 3 * load / static_cast<double>(draft.legs.size());
  return load * (place > 0.3 ? 0.7 : 0.5);
}

// Any other joint is a servo of 2 Hz, or stiffer if gravity would bend it by over 0.1 rad.
double limb_stiffness(const Draft& draft, ptrdiff_t joint) {
  constexpr double kFrequency = 2 * mjPI * 2, kSag = 0.1;
  const mjModel& m = *draft.model;
  const ptrdiff_t body = m.jnt_bodyid[joint];
  const double lever = m.jnt_type[joint] == mjJNT_HINGE
                           ? mju_dist3(draft.data->subtree_com + 3 * body, draft.anchor(joint))
                           : 1;
  return std::max({m.dof_M0[m.jnt_dofadr[joint]] * kFrequency * kFrequency,
                   9.81 * m.body_subtreemass[body] * lever / kSag,
                   0.002 * draft.weight() * draft.height});
}

// An error of 1 m/s pushes the robot with twice its weight.
double wheel_damping(const Draft& draft, const Leg& leg) {
  const double radius = draft.anchor(leg.wheel)[2] - leg.sole_in_world[2];
  return 2 * draft.weight() * radius * radius / static_cast<double>(draft.legs.size());
}

}  // namespace

std::optional<double> place_in_leg(const Draft& draft, int joint) {
  const mjModel& m = *draft.model;
  for (const Leg& leg : draft.legs) {
    if (leg.joints.empty() || !is_below(m, m.jnt_bodyid[joint], m.jnt_bodyid[leg.joints[0]]))
      continue;
    const double hip = draft.anchor(leg.joints[0])[2];
    return (hip - draft.anchor(joint)[2]) / (hip - leg.sole_in_world[2]);
  }
  return {};
}

void choose_servos(Draft& draft, double stiffening) {
  // A servo reaches its torque limit at an error of no less than this.
  constexpr double kLeastRange = 0.05;
  const mjModel& m = *draft.model;
  const double given_kp = draft.flags.number("kp", 0, sdk::kNotNegative);
  const double given_kd = draft.flags.number("kd", 0, sdk::kNotNegative);
  locate_soles(draft);
  mj_comPos(&m, draft.data.get());
  draft.servos.clear();
  draft.keeps_gains = given_kp == 0;
  for (const int joint : draft.joints) {
    Servo servo = own_servo(m, joint);
    const auto leg = std::find_if(draft.legs.begin(), draft.legs.end(),
                                  [&](const Leg& one) { return one.wheel == joint; });
    if (leg != draft.legs.end()) {
      if (servo.kp > 0 || servo.kd == 0) {
        servo = {0, rounded(wheel_damping(draft, *leg))};
        draft.keeps_gains = false;
      }
    } else {
      if (given_kp > 0 || servo.kp == 0) {
        const std::optional<double> place = place_in_leg(draft, joint);
        const double guess =
            place ? stiffening * leg_stiffness(draft, *place) : limb_stiffness(draft, joint);
        servo.kp = given_kp > 0 ? given_kp
                                : rounded(std::min(guess, torque_limit(m, joint) / kLeastRange));
        servo.kd = rounded(servo.kp * (!place ? 0.06 : draft.is_biped() ? 0.04 : 0.03));
        draft.keeps_gains = false;
      }
      if (given_kd > 0) servo.kd = given_kd;
    }
    draft.servos.push_back(servo);
  }
}

}  // namespace tandem::drafting
