#include "experiment/unitree_export.hpp"

#include <fmt/ranges.h>

#include <numbers>

#include "experiment/export.hpp"
#include "experiment/onnx.hpp"
#include "experiment/unitree_motors.hpp"
#include "host/error.hpp"
#include "host/files.hpp"

namespace tandem {
namespace {

// The controller filters its sticks, which then only approach zero.
constexpr double kCommandDeadBand = 0.01;

const std::map<std::string, std::string> kUnitreeTerms{
    {"base_ang_vel", "base_ang_vel"}, {"projected_gravity", "projected_gravity"},
    {"joint_pos", "joint_pos_rel"},   {"joint_vel", "joint_vel_rel"},
    {"last_action", "last_action"},   {"command", "velocity_commands"},
    {"gait_phase", "gait_phase"}};

// YAML 1.1 takes a number with an exponent for text unless it has a point.
std::string yaml_number(double value) {
  std::string text = fmt::format("{:.9f}", value);
  text.erase(std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1);
  return text;
}

std::string yaml_list(const sdk::Numbers& values) {
  sdk::Texts texts;
  for (const double value : values) texts.push_back(yaml_number(value));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

class UnitreeExport {
 public:
  UnitreeExport(const Session& session, const std::string& origin)
      : task_(session.task), policy_(describe_policy(task_)), origin_(origin) {
    if (session.learner.plan().hidden_width > 0) {
      refuse("algorithm.memory", "it feeds no hidden state back; train with a \"history\" instead");
    }
    add_joints();
    add_commands();
    add_action();
    yaml += "observations:\n";
    for (const auto& placed : task_.actor().layout) add_observation(*placed.term);
    for (const auto& placed : task_.actor().layout) map_observation(*placed.term);
  }

  std::string yaml;
  ControllerInput input;

 private:
  // Where a term's frames begin in the controller's input.
  struct Place {
    const Term* term;
    int column;
  };

  [[noreturn]] void refuse(const std::string& field, const std::string& reason) const {
    throw bad_input("{}: {}: unitree_rl_lab's controller cannot run this policy, since {}", origin_,
                    field, reason);
  }
  [[noreturn]] void refuse(const Term& observation, const std::string& reason) const {
    refuse("task.observations.actor." + observation.label, reason);
  }

  void add_joints() {
    const std::vector<int> motors = unitree_motors(task_.robot.joint_names);
    if (motors.empty()) {
      refuse("task.robot.joints",
             "they are not the 12 of a Go2, or the 29 or 23 of a G1; drive them all, under "
             "Unitree's names, such as FR_hip_joint or left_knee_joint");
    }
    sdk::Numbers kp(*std::max_element(motors.begin(), motors.end()) + 1);
    sdk::Numbers kd(kp.size());
    for (size_t i = 0; i < motors.size(); ++i) {
      kp[motors[i]] = task_.robot.kp[i];
      kd[motors[i]] = task_.robot.kd[i];
    }
    yaml += fmt::format(
        "joint_ids_map: [{}]\nstep_dt: {}\nstiffness: {}\ndamping: {}\ndefault_joint_pos: {}\n",
        fmt::join(motors, ", "), yaml_number(task_.control_dt), yaml_list(kp), yaml_list(kd),
        yaml_list(task_.robot.default_pos));
  }

  // The controller clips the sticks to these ranges, so they include zero.
  void add_commands() {
    const Term* command = task_.velocity_command();
    const auto range = [&](int axis) {
      if (command == nullptr) return yaml_list({0, 0});
      const auto end = [&](const char* key) -> double {
        return Json::parse(command->published.at(key)).at(axis);
      };
      return yaml_list({std::min(end("low"), 0.0), std::max(end("high"), 0.0)});
    };
    yaml += fmt::format(
        "commands:\n  base_velocity:\n    ranges:\n      lin_vel_x: {}\n      lin_vel_y: {}\n"
        "      ang_vel_z: {}\n      heading: null\n",
        range(0), range(1), range(2));
  }

  void add_action() {
    if (policy_.at("action") != "joint_position") {
      refuse(
          "task.action",
          "its targets are an offset plus a scaled action; use joint_position for all the joints");
    }
    const auto limit = [&](const char* key, size_t joint, double none) {
      const double value = policy_.contains(key) ? policy_[key][joint].get<double>() : none;
      return std::isinf(value) ? none : value;
    };
    constexpr double kFar = 100;
    sdk::Texts ranges;
    for (size_t i = 0; i < task_.robot.joint_names.size(); ++i) {
      ranges.push_back(yaml_list({limit("target_low", i, -kFar), limit("target_high", i, kFar)}));
    }
    yaml += fmt::format(
        "actions:\n  JointPositionAction:\n    clip: [{}]\n    joint_names: [.*]\n    scale: {}\n"
        "    offset: {}\n    joint_ids: null\n",
        fmt::join(ranges, ", "), yaml_list(policy_.at("action_scale")),
        yaml_list(task_.robot.default_pos));
  }

  std::string parameters(const Term& term, const std::string& name) const {
    if (name == "gait_phase") {
      const double frequency = Json::parse(term.published.at("frequency"));
      return fmt::format("{{period: {}}}", yaml_number(1 / frequency));
    }
    if (name == "velocity_commands") {
      const Term* velocity = task_.velocity_command();
      if (velocity == nullptr || term.commands != sdk::Texts{velocity->label}) {
        refuse(term, "its only command is a velocity; remove this entry");
      }
      return "{command_name: base_velocity}";
    }
    if (!term.published.contains("joints")) return "{}";
    std::vector<int> places;
    for (const int joint : std::span(term.joints->view().joints, term.info.width)) {
      places.push_back(task_.robot.find(joint));
      if (places.back() < 0) refuse(term, "it reads only the driven joints; list no others");
    }
    return fmt::format("{{asset_cfg: {{joint_ids: [{}]}}}}", fmt::join(places, ", "));
  }

  // The controller's clock is one sine and cosine, which the network turns into the actor's.
  void add_observation(const Term& term) {
    const auto known = kUnitreeTerms.find(term.provider.offer->name);
    if (known == kUnitreeTerms.end()) {
      refuse(term,
             fmt::format("it has no \"{}\"; leave that to the critic", term.provider.offer->name));
    }
    const std::string& name = known->second;
    if (term.published.contains("frame") || term.published.contains("entity")) {
      refuse(term, R"(it measures only at the base; remove "frame" or "entity")");
    }
    if (!places_.emplace(name, Place{&term, input.width}).second) {
      refuse(term, fmt::format("it has \"{}\" only once; merge the two entries", name));
    }
    const bool is_clock = name == "gait_phase";
    if (is_clock && term.clip) refuse(term, "it cannot clip the clock; remove \"clip\"");
    const sdk::Numbers scale = is_clock ? sdk::Numbers{1, 1} : term.scale;
    input.width += static_cast<int>(scale.size()) * term.history;
    yaml += fmt::format(
        "  {}:\n    params: {}\n    clip: {}\n    scale: {}\n    history_length: {}\n", name,
        parameters(term, name), term.clip ? yaml_list({term.clip->low, term.clip->high}) : "null",
        yaml_list(scale), term.history);
  }

  void map_observation(const Term& term) {
    const std::string& name = kUnitreeTerms.at(term.provider.offer->name);
    const int first = places_.at(name).column;
    if (name != "gait_phase") {
      for (int i = first; i < first + term.width(); ++i) input.values.push_back({{i, i}});
      return;
    }
    const auto offsets = Json::parse(term.published.at("offsets")).get<sdk::Numbers>();
    for (int frame = 0; frame < term.history; ++frame) {
      // sin(x + a) = sin x cos a + cos x sin a, and a cosine is a quarter turn ahead.
      for (size_t i = 0; i < 2 * offsets.size(); ++i) {
        const double turns = offsets[i % offsets.size()] + (i < offsets.size() ? 0 : 0.25);
        const double angle = 2 * std::numbers::pi * turns;
        ControllerInput::Value value{{first + 2 * frame, first + 2 * frame + 1},
                                     {static_cast<float>(term.scale[i] * std::cos(angle)),
                                      static_cast<float>(term.scale[i] * std::sin(angle))}};
        if (term.published.contains("at_zero_command"))
          gate_by_command(term, term.history - frame, value);
        input.values.push_back(value);
      }
    }
  }

  // `age` is 1 for the newest frame.
  void gate_by_command(const Term& clock, int age, ControllerInput::Value& value) const {
    const auto found = places_.find("velocity_commands");
    const Term* command = found != places_.end() ? found->second.term : nullptr;
    if (command == nullptr || command->history < age ||
        std::count(clock.commands.begin(), clock.commands.end(), command->commands[0]) == 0) {
      refuse(clock,
             "its clock never rests; have the actor observe the \"rests_with\" command, with as "
             "long a history");
    }
    const int first = found->second.column + 3 * (command->history - age);
    value.gates = {first, first + 1, first + 2};
    const double scale = std::min(
        {std::abs(command->scale[0]), std::abs(command->scale[1]), std::abs(command->scale[2])});
    value.threshold = static_cast<float>(kCommandDeadBand * scale);
  }

  const Task& task_;
  const Json policy_;
  const std::string& origin_;
  std::map<std::string, Place> places_;  // by the controller's name
};

}  // namespace

void export_for_unitree(const Session& session, const std::string& origin, const fs::path& folder) {
  const UnitreeExport described(session, origin);
  const OnnxModel model = onnx_model(session.learner, session.task, &described.input);
  for (const char* part : {"params", "exported"}) make_folders(folder / part, "--to");
  write_atomically(folder / "exported/policy.onnx", model.bytes);
  write_atomically(folder / "params/deploy.yaml", described.yaml);
}

}  // namespace tandem
