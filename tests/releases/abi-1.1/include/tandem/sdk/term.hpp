// Writing terms in C++: a term is a function from its Setup to the closures that compute it.
//
//   Term base_height(const Setup& setup) {
//     const double target = setup.number("target", kRequired);
//     const int z = setup.free_base().base_qpos + 2;
//     return scalar_term([=](const Env& env) { return std::pow(env.qpos()[z] - target, 2); });
//   }
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "tandem/abi/terms.h"
#include "tandem/sdk/mirror.hpp"
#include "tandem/sdk/model_names.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::sdk {

// A term's settings, and what it can ask of the task.
class Setup : public Settings {
 public:
  explicit Setup(const TandemTermSetup* setup)
      : Settings(setup->settings), setup_(upgrade(setup)) {}

  std::string_view kind() const { return setup_.kind; }
  const TandemModelInfo& model() const { return *setup_.model; }
  const TandemRobot& robot() const { return *setup_.robot; }
  const char* model_path() const { return setup_.model_path; }
  // The geom that the task calls its ground; empty if it names none.
  std::string ground() const { return setup_.ground != nullptr ? setup_.ground : ""; }
  int action_width() const { return setup_.action_width; }
  Mirror joint_mirror() const { return joint_mirror(robot()); }
  static Mirror joint_mirror(const TandemRobot& joints) {
    return Mirror::part_of(joints.mirror, 0, joints.joint_count);
  }
  const char* user_code() const { return setup_.user_code; }
  // The names of the task's variants, and the index of the one that this term is for.
  Texts variants() const {
    return {setup_.variants.names, setup_.variants.names + setup_.variants.count};
  }
  int variant() const { return setup_.variant; }
  Mirror action_mirror() const { return Mirror::part_of(setup_.action_mirror, 0, action_width()); }
  // The robot, for terms that need it to have a free joint.
  const TandemRobot& free_base() const {
    if (robot().base_body < 0) {
      reject("",
             "the robot has no free joint, so no base; name a frame or body, or remove this term");
    }
    return robot();
  }

  int object(const char* key, TandemObjectType type, const std::string& name) const {
    return ask(setup_.object, key, type, name.c_str());
  }
  ModelNames names(const char* key) const { return {model(), model_path(), *this, key}; }
  // The objects that a required setting lists, by name or by pattern.
  std::vector<int> objects(const char* key, TandemObjectType type) const {
    std::vector<int> found;
    const auto add = [&](const std::vector<int>& more) {
      found.insert(found.end(), more.begin(), more.end());
    };
    if (type == TANDEM_OBJECT_GEOM) {
      for (const GeomGroup& group : geom_groups(key)) add(group.geoms);
    } else {
      for (const std::string& pattern : patterns(key)) add(names(key).objects(type, pattern));
    }
    return found;
  }
  // The geoms that a required setting lists: a group for each geom, or for each "body:NAME".
  std::vector<GeomGroup> geom_groups(const char* key) const {
    std::vector<GeomGroup> found;
    for (const std::string& pattern : patterns(key)) {
      for (const GeomGroup& group : names(key).geoms(pattern)) found.push_back(group);
    }
    return found;
  }
  // The columns of the frames that a required setting lists.
  std::vector<int> frames(const char* key) const {
    std::vector<int> columns;
    for (const std::string& pattern : patterns(key)) {
      for (const TandemFrame found : names(key).frames(pattern)) {
        columns.push_back(frame(key, names(key).prefixed_name(found)));
      }
    }
    return columns;
  }
  int frame(const char* key, const std::string& name) const {
    return ask(setup_.frame, key, name.c_str());
  }
  int contact(int geom, int other) const {
    return ask(setup_.contact, TandemContactPair{geom, other});
  }
  int wrench(int body) const { return ask(setup_.wrench, body); }
  int parameter(TandemField field, int object, int component = 0) const {
    return ask(setup_.parameter, TandemParameter{field, object, component});
  }
  // The lowest and highest value so far of a column that `parameter` gave. Needs ABI 1.1.
  std::span<double, 2> parameter_range(int column) const {
    return std::span<double, 2>(since_1_1(setup_.parameter_range)(setup_.context, column), 2);
  }
  // Needs ABI 1.1, as does the next.
  int motor(int actuator) const { return ask(since_1_1(setup_.motor), actuator); }
  void write_qvel() const { call(since_1_1(setup_.write_qvel), setup_.context); }
  // The entity that a setting names, by default the robot. Needs ABI 1.1.
  const TandemRobot& entity(const char* key = "entity") const {
    const TandemRobot* found = nullptr;
    call(since_1_1(setup_.entity), setup_.context, key, text(key, "robot").c_str(), &found);
    return *found;
  }

  // That entity, with the joints that the setting "joints" selects. Needs ABI 1.1.
  const TandemRobot& joints() const {
    const TandemRobot* found = nullptr;
    call(since_1_1(setup_.joints), setup_.context, &found);
    return *found;
  }
  // Likewise, for terms that need each joint to be one of the robot's driven ones.
  const TandemRobot& driven_joints() const {
    const TandemRobot& found = joints();
    for (int i = 0; i < found.joint_count; ++i) {
      if (found.actuators[i] >= 0) continue;
      reject("joints",
             '"' + joint_names(found)[i] + "\" is not driven; name those of robot.joints");
    }
    return found;
  }
  // For an action: the driven joints, whose controls it then writes.
  const TandemRobot& drive(TandemDrive drive) const {
    const TandemRobot& found = driven_joints();
    call(since_1_1(setup_.drive), setup_.context, &found, drive);
    return found;
  }
  Texts joint_names(const TandemRobot& joints) const {
    Texts found;
    for (const int joint : std::span(joints.joints, joints.joint_count)) {
      found.emplace_back(model().joints.names[joint]);
    }
    return found;
  }
  // A setting with a number for each of the joints.
  Numbers per_joint(const char* key, const TandemRobot& joints, double fallback,
                    Bounds bounds = {}) const {
    return numbers_for(key, joint_names(joints), Numbers(joints.joint_count, fallback), bounds);
  }

  struct Command {
    int column, width;
  };
  // The command that a setting names. With a width, it must have that many values.
  Command command(const std::string& fallback, int width = 0, const char* key = "command") const {
    const std::string label = text(key, fallback);
    const Command found = labelled_command(key, label);
    if (width != 0 && found.width != width) {
      reject(key, "\"" + label + "\" has " + std::to_string(found.width) +
                      " values; name a command that has " + std::to_string(width));
    }
    return found;
  }
  Command labelled_command(const char* key, const std::string& label) const {
    Command found{};
    call(setup_.command, setup_.context, key, label.c_str(), &found.column, &found.width);
    return found;
  }
  // Where one of the model's sensors lies in an environment's `sensors`. Needs ABI 1.1.
  Command sensor(const char* key, const std::string& name) const {
    Command found{};
    call(since_1_1(setup_.sensor), setup_.context, key, name.c_str(), &found.column, &found.width);
    return found;
  }
  // Where the actions of the action term that a setting names lie. Needs ABI 1.1.
  Command action(const char* key = "action") const {
    Command found{};
    call(since_1_1(setup_.action), setup_.context, key, text(key, "action").c_str(), &found.column,
         &found.width);
    return found;
  }
  // Of all commands' columns. A source of -1 is not known.
  TandemMirror command_mirror() const { return setup_.command_mirror; }
  Mirror mirror_of(Command command) const {
    return Mirror::part_of(setup_.command_mirror, command.column, command.width);
  }

  void publish(const char* key, double value) const {
    call(setup_.publish, setup_.context, key, TANDEM_VALUE_NUMBER, TandemValue{1, &value, nullptr});
  }
  void publish(const char* key, const Numbers& values) const {
    call(setup_.publish, setup_.context, key, TANDEM_VALUE_NUMBER | TANDEM_VALUE_LIST,
         TandemValue{values.size(), values.data(), nullptr});
  }
  void publish(const char* key, const std::string& text) const {
    call(setup_.publish, setup_.context, key, TANDEM_VALUE_TEXT, TextList({text}).value());
  }
  void publish_texts(const char* key, const Texts& texts) const {
    call(setup_.publish, setup_.context, key, TANDEM_VALUE_TEXT | TANDEM_VALUE_LIST,
         TextList(texts).value());
  }

 private:
  Texts patterns(const char* key) const {
    Texts found = texts(key, kRequired);
    if (found.empty()) reject(key, "is empty; list at least one name");
    return found;
  }

  template <class Function, class... Args>
  int ask(Function function, Args... args) const {
    int32_t answer = 0;
    call(function, setup_.context, args..., &answer);
    return answer;
  }

  TandemTermSetup setup_;
};

// One environment's rows in a call.
class Env {
 public:
  Env(const TandemTermCall& call, int index) : call_(call), index_(index) {}

  double* qpos() const { return row(call_.physics->qpos); }
  double* qvel() const { return row(call_.physics->qvel); }
  double* ctrl() const { return row(call_.physics->ctrl); }
  double* parameters() const { return row(call_.physics->parameters); }
  double* wrenches() const { return row(call_.physics->wrenches); }
  const double* forces() const { return row(call_.physics->forces); }
  const double* frames() const { return row(call_.physics->frames); }
  const double* contacts() const { return row(call_.physics->contacts); }
  const double* sensors() const { return row(call_.physics->sensors); }  // needs ABI 1.1
  // Null unless the task has motors.
  double* motors() const {
    const TandemPhysicsArrays& physics = *call_.physics;
    const bool is_known = physics.struct_size > offsetof(TandemPhysicsArrays, motors);
    return is_known && physics.motors.width > 0 ? row(physics.motors) : nullptr;
  }

  std::span<const float> action() const { return actions(call_.action); }
  std::span<const float> previous_action() const { return actions(call_.previous_action); }
  const float* commands() const { return call_.commands + index_ * call_.command_width; }
  int episode_step() const { return call_.episode_step[index_]; }
  uint64_t run_step() const { return call_.step; }
  uint8_t end() const { return call_.end[index_]; }
  bool is_evaluating() const { return call_.evaluating != 0; }
  // How much of its randomisation an event applies, from 0 to 1.
  double randomisation_share() const { return 1 - call_.randomisation_withheld; }
  const double* shared() const { return call_.shared; }

  float* output() const { return call_.output + index_ * call_.output_stride; }
  float* state(int state_width) const { return call_.state + index_ * state_width; }
  // The same sequence each time it is asked for within a call.
  Random random() const { return Random(call_.random_key, index_, call_.step); }

 private:
  double* row(TandemRows rows) const { return rows.data + index_ * rows.width; }
  std::span<const float> actions(const float* rows) const {
    return {rows + index_ * call_.action_width, static_cast<size_t>(call_.action_width)};
  }

  const TandemTermCall& call_;
  ptrdiff_t index_;
};

using TermFunction = std::function<void(const TandemTermCall&)>;

struct Term {
  int width = 0;
  int state_width = 0;
  int shared_width = 0;
  TermFunction run{};
  TermFunction reset{};
  TermFunction merge{};
  Mirror mirror{};
  TermFunction place{};
  TermFunction resample{};
  std::array<int32_t, 3> shape{};  // of outputs that form a grid: its extents, then zeros
  uint64_t flags = 0;
};

// Loops over a call's environments, with the body inlined.
template <class Body>
TermFunction for_each_env(Body body) {
  return [body](const TandemTermCall& call) {
    const int end = call.range.first + call.range.count;
    for (int index = call.range.first; index < end; ++index) body(Env(call, index));
  };
}

// A reward or termination: the body returns the environment's value.
template <class Body>
Term scalar_term(Body body) {
  const auto write = [body](const Env& env) { *env.output() = static_cast<float>(body(env)); };
  return {.width = 1, .run = for_each_env(write)};
}

// An observation: the body gives the environment's i-th value.
template <class Body>
Term vector_term(int width, Body body, const Mirror& mirror = {}) {
  const auto write = [width, body](const Env& env) {
    float* output = env.output();
    for (int i = 0; i < width; ++i) output[i] = static_cast<float>(body(env, i));
  };
  return {.width = width, .run = for_each_env(write), .mirror = mirror};
}

using TermMaker = Term (*)(const Setup&);

namespace detail {

struct LiveTerm {
  Term term;
  TandemTermInfo info;
};

template <TermFunction Term::*kFunction>
TandemStatus invoke(const TandemTerm* handle, const TandemTermCall* call, TandemError* error) {
  return guard(error, [&] {
    const TermFunction& function = reinterpret_cast<const LiveTerm*>(handle)->term.*kFunction;
    if (function) function(upgrade(call));
  });
}

}  // namespace detail

// A plugin's `find`, given its function from a kind and a name to the maker, or to null.
template <TermMaker (*kLookUp)(std::string_view kind, std::string_view name)>
const void* find_term(const char* kind, const char* name) {
  using detail::LiveTerm;
  static const TandemTermApi api{
      sizeof(api),
      [](const TandemTermSetup* setup, TandemTerm** handle, TandemError* error) {
        return guard(error, [&] {
          Term term = kLookUp(setup->kind, setup->name)(Setup(setup));
          // Moving the term leaves its mirror's arrays where they are.
          const TandemTermInfo info{
              .struct_size = sizeof(info),
              .width = term.width,
              .state_width = term.state_width,
              .shared_width = term.shared_width,
              .mirror = term.mirror.view(),
              .flags = term.flags | (term.merge ? 0 : uint64_t{TANDEM_TERM_NO_MERGE}),
              .shape = {term.shape[0], term.shape[1], term.shape[2]}};
          *handle = reinterpret_cast<TandemTerm*>(new LiveTerm{std::move(term), info});
        });
      },
      [](TandemTerm* handle) { delete reinterpret_cast<LiveTerm*>(handle); },
      [](const TandemTerm* handle) { return &reinterpret_cast<const LiveTerm*>(handle)->info; },
      detail::invoke<&Term::run>,
      detail::invoke<&Term::reset>,
      detail::invoke<&Term::merge>,
      detail::invoke<&Term::place>,
      detail::invoke<&Term::resample>};
  return kLookUp(kind, name) != nullptr ? &api : nullptr;
}

}  // namespace tandem::sdk
