// The robot's servos, and their gains.
#include <fmt/ranges.h>

#include <algorithm>

#include "env/entity.hpp"
#include "host/error.hpp"

namespace tandem {

// A position servo has both gains, a velocity servo only kd, and a torque neither.
void Entity::read_gains(const Model& model, const Section& section) {
  for (const auto& [key, field, gains, drive] :
       {std::tuple{"kp", TANDEM_FIELD_KP, &kp, TANDEM_DRIVE_POSITION},
        {"kd", TANDEM_FIELD_KD, &kd, TANDEM_DRIVE_VELOCITY}}) {
    const TandemDrive own_drive = drive;
    const auto has_gain = [&](TandemDrive other) {
      return other == TANDEM_DRIVE_POSITION || other == own_drive;
    };
    for (size_t i = 0; i < joints_.size(); ++i) {
      gains->push_back(has_gain(drives[i]) ? model.nominal({field, actuators_[i], 0}) : 0);
    }
    *gains = section.numbers_for(key, joint_names, *gains, sdk::kNotNegative);
    if (std::none_of(drives.begin(), drives.end(), has_gain) &&
        *std::max_element(gains->begin(), gains->end()) > 0) {
      section.warn(key, "has no effect, since no action drives a servo that uses it; remove it");
    }
    sdk::Texts without_gain;
    for (size_t i = 0; i < joints_.size(); ++i) {
      if (!has_gain(drives[i])) (*gains)[i] = 0;
      if (drives[i] == drive && (*gains)[i] == 0) without_gain.push_back(joint_names[i]);
    }
    if (without_gain.empty()) continue;
    if (!section.has(key)) {
      section.reject(key, fmt::format("missing, and the actuators of {} are not {} servos; give a "
                                      "gain, or drive them with the action joint_torque",
                                      fmt::join(without_gain, ", "),
                                      drive == TANDEM_DRIVE_POSITION ? "position" : "velocity"));
    }
    section.warn(key, fmt::format("is 0 for {}, so actions have no effect there; give a gain",
                                  fmt::join(without_gain, ", ")));
  }
}

void Entity::make_servos(const Model& model, const Section& section, BatchLayout& layout) {
  read_gains(model, section);
  for (size_t i = 0; i < joints_.size(); ++i) {
    layout.servos.push_back({actuators_[i], kp[i], kd[i]});
    layout.servo_takes_torque.push_back(drives[i] == TANDEM_DRIVE_POSITION ? 0 : 1);
  }
}

}  // namespace tandem
