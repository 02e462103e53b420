// From sensors to observations, and from actions to servo targets, as policy.json says.
#pragma once

#include <algorithm>
#include <numbers>

#include "policy.hpp"
#include "robot.hpp"

class Controller {
 public:
  explicit Controller(const std::filesystem::path& folder)
      : description(read_description(folder)),
        policy_(folder, description.value("memory", nlohmann::json::array())),
        home_(description.at("default_pos").get<Numbers>()),
        targets_(home_),
        action_(home_.size()),
        histories_(description.at("observations").size()) {}

  // Call it every control_dt. `command` is the forward, sideways and turning speed.
  Numbers step(const Robot& robot, const Numbers& command) {
    std::vector<float> observation;
    for (size_t i = 0; i < histories_.size(); ++i) {
      const nlohmann::json& term = description["observations"][i];
      const Numbers frame = measure(term, robot, command);
      const size_t width = frame.size() * term.value("history", 1);
      const Numbers clip = term.value("clip_range", Numbers{-HUGE_VAL, HUGE_VAL});
      // History is oldest first. At the start, the first frame fills it.
      std::vector<float>& history = histories_[i];
      do {
        for (size_t k = 0; k < frame.size(); ++k) {
          const double scale = term.at("scale").is_array() ? term["scale"].at(k) : term["scale"];
          history.push_back(static_cast<float>(std::clamp(frame[k], clip[0], clip[1]) * scale));
        }
      } while (history.size() < width);
      history.erase(history.begin(), history.end() - static_cast<ptrdiff_t>(width));
      observation.insert(observation.end(), history.begin(), history.end());
    }
    action_ = policy_.act(observation);
    Numbers sent(targets_.size());
    for (size_t i = 0; i < targets_.size(); ++i) {
      targets_[i] = next_target(i);
      sent[i] = limited("target", i, targets_[i]);
    }
    ++steps_;
    return sent;
  }

  const nlohmann::json description;

 private:
  static nlohmann::json read_description(const std::filesystem::path& folder) {
    nlohmann::json read = read_json(folder / "policy.json");
    if (read.at("format") > 3) throw std::runtime_error("policy.json has a newer format");
    if (read.at("action") == "several")
      throw std::runtime_error("this example has one action term");
    return read;
  }

  // Clamps to the joint's NAME_low and NAME_high, where policy.json has them.
  double limited(const std::string& name, size_t i, double value) const {
    const auto end = [&](const std::string& key, double none) {
      const bool is_given = description.contains(key) && !description[key].at(i).is_null();
      return is_given ? description[key][i].get<double>() : none;
    };
    return std::clamp(value, end(name + "_low", -HUGE_VAL), end(name + "_high", HUGE_VAL));
  }

  double next_target(size_t i) const {
    const double scale = description.at("action_scale").at(i);
    if (description.at("action") == "joint_position") return home_[i] + scale * action_[i];
    if (description["action"] == "joint_residual")
      return clip_frame(description)[i] + scale * action_[i];
    if (description["action"] != "joint_increment") throw std::runtime_error("an unknown action");
    const float clip = description.value("action_clip", 1.0F);
    return limited("joint", i, targets_[i] + scale * std::clamp(action_[i], -clip, clip));
  }

  static Numbers in_axes_of(const Body& body, const std::array<double, 3>& world) {
    std::array<double, 4> inverse{};
    Numbers local(3);
    mju_negQuat(inverse.data(), body.quaternion.data());
    mju_rotVecQuat(local.data(), world.data(), inverse.data());
    return local;
  }

  // It plays the first clip, and then holds its last frame.
  Numbers clip_frame(const nlohmann::json& term) const {
    const size_t width = 2 * home_.size() + 7;
    const size_t end = term.at("clip_starts").size() > 1 ? term["clip_starts"][1].get<size_t>()
                                                         : term.at("frames").size() / width;
    Numbers frame(width);
    for (size_t i = 0; i < width; ++i)
      frame[i] = term["frames"][std::min(steps_, end - 1) * width + i];
    return frame;
  }

  Numbers motion_reference(const nlohmann::json& term, const Robot& robot) const {
    const size_t joints = home_.size();
    const Numbers frame = clip_frame(term);
    const double* goal = &frame[2 * joints];
    const Body anchor = robot.body(term.at("anchor"));
    Numbers values = in_axes_of(anchor, {goal[0] - anchor.position[0], goal[1] - anchor.position[1],
                                         goal[2] - anchor.position[2]});
    std::array<double, 9> axes{};
    mju_quat2Mat(axes.data(), goal + 3);
    const Numbers x = in_axes_of(anchor, {axes[0], axes[3], axes[6]});
    const Numbers y = in_axes_of(anchor, {axes[1], axes[4], axes[7]});
    values.insert(values.end(), {x[0], y[0], x[1], y[1], x[2], y[2]});
    for (size_t i = 0; i < 2 * joints; ++i)
      values.push_back(frame[i] - (i < joints ? home_[i] : 0));
    return values;
  }

  Numbers measure(const nlohmann::json& term, const Robot& robot, const Numbers& command) const {
    const std::string name = term.at("term");
    if (term.contains("joints") || term.contains("entity"))
      throw std::runtime_error("this example measures " + name + " only of the whole robot");
    const Body body = robot.body(term.value("frame", ""));
    if (name == "base_ang_vel") return {body.angular_velocity.begin(), body.angular_velocity.end()};
    if (name == "base_lin_vel") return {body.linear_velocity.begin(), body.linear_velocity.end()};
    if (name == "position") return {body.position.begin(), body.position.end()};
    if (name == "projected_gravity") return in_axes_of(body, {0, 0, -1});
    if (name == "last_action") return {action_.begin(), action_.end()};
    if (name == "motion_reference") return motion_reference(term, robot);

    Numbers values(term.at("width").get<size_t>());
    for (size_t i = 0; i < values.size(); ++i) {
      if (name == "joint_pos") {
        values[i] = robot.position(i) - home_[i];
      } else if (name == "joint_vel") {
        values[i] = robot.velocity(i);
      } else if (name == "joint_target") {
        values[i] = targets_[i] - home_[i];
      } else if (name == "command") {
        values[i] = std::clamp(command.at(i), std::min(term.at("low").at(i).get<double>(), 0.0),
                               std::max(term.at("high").at(i).get<double>(), 0.0));
      } else if (name == "gait_phase") {
        const size_t count = values.size() / 2;
        const double time =
            static_cast<double>(steps_) * description.at("control_dt").get<double>();
        const double angle = 2 * std::numbers::pi *
                             (term.at("frequency").get<double>() * time +
                              term.at("offsets").at(i % count).get<double>());
        values[i] = i < count ? std::sin(angle) : std::cos(angle);
        if (term.contains("at_zero_command") && command == Numbers(3)) values[i] = 0;
      } else {
        throw std::runtime_error("this example does not measure " + name + "; add it to measure()");
      }
    }
    return values;
  }

  Policy policy_;
  Numbers home_, targets_;
  std::vector<float> action_;
  std::vector<std::vector<float>> histories_;
  size_t steps_ = 0;
};
