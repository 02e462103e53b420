#include "policy/policy.hpp"

#include <numbers>

namespace deploy {

Policy::Policy(const std::filesystem::path& folder)
    : description(folder), network_(folder, description) {
  reset();
}

void Policy::reset() {
  network_.reset();
  targets_ = description.default_pos;
  steps_ = 0;
  last_action_.assign(description.actions.size(), 0);
  histories_.assign(description.observations.size(), {});
}

Numbers Policy::step(const Measurements& now) {
  last_action_ = network_.act(observe(now));
  for (size_t i = 0; i < last_action_.size(); ++i) {
    const Action& action = description.actions[i];
    targets_[action.joint] = target(action, last_action_[i]);
    if (!std::isfinite(last_action_[i]) ||
        !std::isfinite(static_cast<float>(targets_[action.joint]))) {
      throw std::runtime_error("NaN or infinity in the action for " +
                               description.joints[action.joint]);
    }
  }
  ++steps_;
  Numbers limited(targets_.size());
  for (size_t i = 0; i < limited.size(); ++i)
    limited[i] = description.target_limits[i].clamp(targets_[i]);
  return limited;
}

Floats Policy::observe(const Measurements& now) {
  Floats all;
  for (size_t i = 0; i < histories_.size(); ++i) {
    const Observation& observation = description.observations[i];
    const Numbers frame = measure(observation, now);
    const auto width = static_cast<ptrdiff_t>(observation.width * observation.history);
    // History is oldest first. At the start, the first frame fills it.
    Floats& history = histories_[i];
    do {
      for (size_t k = 0; k < observation.width; ++k) {
        history.push_back(
            static_cast<float>(observation.clip.clamp(frame.at(k)) * observation.scale[k]));
      }
    } while (std::ssize(history) < width);
    history.erase(history.begin(), history.end() - width);
    all.insert(all.end(), history.begin(), history.end());
  }
  return all;
}

Numbers Policy::measure(const Observation& observation, const Measurements& now) const {
  const std::string& term = observation.term;
  if (std::count(kObservationTerms.begin(), kObservationTerms.end(), term) == 0)
    observation.entry["term"].reject("is " + term + ", which is not measured; add it to measure()");
  const auto listed = [](const auto& values) { return Numbers(values.begin(), values.end()); };
  if (term == "base_ang_vel") return listed(now.angular_velocity);
  if (term == "projected_gravity") return listed(projected_gravity(now.orientation));
  if (term == "last_action") return listed(last_action_);
  if (term == "gait_phase") return gait_phase(observation, now.command);

  Numbers values(observation.width);
  for (size_t i = 0; i < values.size(); ++i) {
    if (term == "command") {
      values[i] = observation.ranges[i].clamp(now.command.at(i));
    } else if (const size_t joint = observation.joints[i]; term == "joint_vel") {
      values[i] = now.velocity[joint];
    } else {
      values[i] =
          (term == "joint_pos" ? now.position : targets_)[joint] - description.default_pos[joint];
    }
  }
  return values;
}

Numbers Policy::gait_phase(const Observation& observation, const Vector& command) const {
  Numbers values(observation.width);
  if (observation.is_zero_at_rest && command == Vector{}) return values;
  const double cycles =
      observation.frequency * static_cast<double>(steps_) * description.control_dt;
  const size_t count = observation.offsets.size();
  for (size_t i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * (cycles + observation.offsets[i]);
    values[i] = std::sin(angle);
    values[count + i] = std::cos(angle);
  }
  return values;
}

double Policy::target(const Action& action, double value) const {
  if (action.term != kActionTerm)
    action.term_field.reject("is " + action.term + ", which is not driven; add it to target()");
  return description.default_pos[action.joint] + action.scale * value;
}

}  // namespace deploy
