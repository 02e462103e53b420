#include "quantities.hpp"

#include <numbers>

namespace tandem::formula {
namespace {

using MeaningKind = Meaning::Kind;

}  // namespace

sdk::Texts Quantities::names() {
  return {"q",    "qd", "qdd", "torque", "default_pos", "action", "previous_action",
          "time", "dt", "pi",  "failed"};
}

Nodes Quantities::named(const std::string& name) {
  const double dt = setup_.robot().control_dt;
  if (name == "pi") return {graph_.constant(std::numbers::pi)};
  if (name == "dt") return {graph_.constant(dt)};
  if (name == "time") return graph_.map(Op::kMultiply, {episode_step()}, {graph_.constant(dt)});
  if (name == "failed") return {failed()};
  if (name == "action" || name == "previous_action") {
    if (setup_.action_width() == 0) setup_.reject(key_, "a command cannot read actions; remove it");
    const Array array = name == "action" ? Array::kAction : Array::kPreviousAction;
    Nodes values = graph_.load(array, 0, setup_.action_width());
    for (int i = 0; i < setup_.action_width(); ++i) {
      mean(values[i], {MeaningKind::kAction, static_cast<int>(array), {0, i}});
    }
    return values;
  }
  const sdk::Texts known = names();
  if (std::count(known.begin(), known.end(), name) == 0) return {};

  const TandemRobot& robot = name == "torque" ? setup_.driven_joints() : setup_.joints();
  Nodes values;
  for (int i = 0; i < robot.joint_count; ++i) {
    const int joint = robot.joints[i];
    values.push_back(name == "q"        ? joint_value(Array::kQpos, joint, robot.qpos[i])
                     : name == "qd"     ? joint_value(Array::kQvel, joint, robot.qvel[i])
                     : name == "qdd"    ? acceleration(joint)
                     : name == "torque" ? joint_value(Array::kForces, joint, robot.actuators[i])
                                        : graph_.constant(robot.default_pos[i]));
  }
  return values;
}

NodeId Quantities::mean(NodeId node, const Meaning& meaning) {
  meanings_.try_emplace(node, meaning);
  return node;
}

NodeId Quantities::episode_step() {
  return mean(graph_.load(Array::kEpisodeStep, 0), {MeaningKind::kTime, 0, {}});
}

NodeId Quantities::failed() {
  if (setup_.kind() != "reward") {
    setup_.reject(key_, R"("failed" is known only to rewards and scores; remove it)");
  }
  const NodeId terminated =
      graph_.apply(Op::kEqual, graph_.load(Array::kEnd, 0), graph_.constant(TANDEM_END_TERMINATED));
  return graph_.apply(Op::kWhere, episode_step(), terminated, graph_.constant(0));
}

NodeId Quantities::joint_value(Array array, int joint, int column) {
  return mean(graph_.load(array, column),
              {MeaningKind::kJoint, static_cast<int>(array), {TANDEM_OBJECT_JOINT, joint}});
}

template <class Update>
NodeId Quantities::remember(NodeId initial, Update update) {
  const Cell cell{Array::kState, static_cast<int>(updates_.size())};
  const NodeId stored = graph_.load(cell.array, cell.column);
  updates_.push_back({cell, update(stored), stored});
  resets_.push_back({cell, initial});
  return stored;
}

NodeId Quantities::is_new_step() {
  const NodeId seen =
      remember(graph_.constant(0), [&](NodeId /*stored*/) { return episode_step(); });
  return graph_.apply(Op::kNotEqual, episode_step(), seen);
}

NodeId Quantities::initial(NodeId value) {
  return remember(value, [](NodeId stored) { return stored; });
}

NodeId Quantities::previous(NodeId value) {
  const NodeId is_new = is_new_step();
  const NodeId newest = remember(value, [&](NodeId /*stored*/) { return value; });
  remember(value, [&](NodeId stored) { return graph_.apply(Op::kWhere, is_new, newest, stored); });
  return updates_.back().value;
}

NodeId Quantities::peak(NodeId value) {
  remember(value, [&](NodeId stored) { return graph_.apply(Op::kMax, stored, value); });
  return updates_.back().value;
}

NodeId Quantities::integral(NodeId value) {
  const NodeId dt = graph_.constant(setup_.robot().control_dt);
  const NodeId gain = graph_.apply(Op::kWhere, is_new_step(),
                                   graph_.apply(Op::kMultiply, value, dt), graph_.constant(0));
  remember(graph_.constant(0), [&](NodeId stored) { return graph_.apply(Op::kAdd, stored, gain); });
  return updates_.back().value;
}

// The change of the velocity over the control step, divided by its length.
NodeId Quantities::acceleration(int joint) {
  const NodeId velocity = joint_value(Array::kQvel, joint, setup_.model().joint_qvel[joint]);
  // A command runs twice in a step. The other terms keep the one column that checkpoints have.
  const NodeId before = setup_.kind() == "command"
                            ? previous(velocity)
                            : remember(velocity, [&](NodeId /*stored*/) { return velocity; });
  const NodeId change = graph_.apply(Op::kSubtract, velocity, before);
  return mean(graph_.apply(Op::kDivide, change, graph_.constant(setup_.robot().control_dt)),
              {MeaningKind::kJoint, static_cast<int>(Array::kState), {TANDEM_OBJECT_JOINT, joint}});
}

// A pattern matches hinges and slides. A free or ball joint, by its name, gives all its columns.
Nodes Quantities::joints(Array array, const sdk::Texts& patterns) {
  const TandemModelInfo& model = setup_.model();
  Nodes values;
  for (const std::string& pattern : patterns) {
    const size_t before = values.size();
    for (const int joint : setup_.names(key_).objects(TANDEM_OBJECT_JOINT, pattern)) {
      const bool is_position = array == Array::kQpos;
      const int first = (is_position ? model.joint_qpos : model.joint_qvel)[joint];
      if (sdk::is_hinge_or_slide(model, joint)) {
        values.push_back(joint_value(array, joint, first));
      } else if (!sdk::is_pattern(pattern)) {
        const int count =
            (model.joint_type[joint] == TANDEM_JOINT_FREE ? 6 : 3) + (is_position ? 1 : 0);
        for (const NodeId value : graph_.load(array, first, count)) values.push_back(value);
      }
    }
    if (values.size() == before) {
      setup_.reject(key_, '"' + pattern + "\" matches no hinge or slide; write the whole name");
    }
  }
  return values;
}

Nodes Quantities::frame(const std::string& name, int first, int count) {
  const TandemModelInfo& model = setup_.model();
  const TandemFrame frame = setup_.names(key_).frame(name);
  Nodes values;
  // A free body's pose and twist are in qpos and qvel, so the engine need not compute its frame.
  for (int joint = 0; frame.type == TANDEM_OBJECT_BODY && joint < model.joints.count; ++joint) {
    if (model.joint_body[joint] != frame.object || model.joint_type[joint] != TANDEM_JOINT_FREE)
      continue;
    const int qpos = model.joint_qpos[joint];
    const int qvel = model.joint_qvel[joint];
    if (first < TANDEM_FRAME_LINEAR_VELOCITY) {
      values = graph_.load(Array::kQpos, qpos + first, count);
    } else if (first == TANDEM_FRAME_LINEAR_VELOCITY) {
      values = graph_.load(Array::kQvel, qvel, count);
    } else {
      values = graph_.rotate(graph_.load(Array::kQpos, qpos + TANDEM_FRAME_QUATERNION, 4),
                             graph_.load(Array::kQvel, qvel + 3, count));
    }
  }
  if (values.empty()) values = graph_.load(Array::kFrames, setup_.frame(key_, name) + first, count);
  for (int i = 0; i < count; ++i) mean(values[i], {MeaningKind::kFrame, first + i, frame});
  return values;
}

std::vector<sdk::GeomGroup> Quantities::geom_groups(const sdk::Texts& patterns) const {
  std::vector<sdk::GeomGroup> groups;
  for (const std::string& pattern : patterns) {
    for (const sdk::GeomGroup& group : setup_.names(key_).geoms(pattern)) groups.push_back(group);
  }
  return groups;
}

NodeId Quantities::contact_sum(const sdk::GeomGroup& group, int column) {
  Nodes parts;
  for (const int geom : group.geoms) {
    parts.push_back(graph_.load(Array::kContacts, setup_.contact(geom, -1) + column));
  }
  return graph_.reduce(Op::kAdd, parts);
}

Nodes Quantities::force(const sdk::Texts& patterns) {
  Nodes values;
  for (const sdk::GeomGroup& group : geom_groups(patterns)) {
    Nodes net(3);
    for (int i = 0; i < 3; ++i) net[i] = contact_sum(group, TANDEM_CONTACT_FORCE + i);
    values.push_back(
        mean(graph_.norm(net), {MeaningKind::kContact, TANDEM_CONTACT_FORCE, group.owner}));
  }
  return values;
}

// The state is the episode's last step with a contact, so a second run in one step changes nothing.
Nodes Quantities::air_time(const sdk::Texts& patterns) {
  const NodeId step = episode_step();
  const NodeId dt = graph_.constant(setup_.robot().control_dt);
  Nodes values;
  for (const sdk::GeomGroup& group : geom_groups(patterns)) {
    const NodeId contacts = contact_sum(group, TANDEM_CONTACT_COUNT);
    remember(graph_.constant(0),
             [&](NodeId stored) { return graph_.apply(Op::kWhere, contacts, step, stored); });
    const NodeId steps = graph_.apply(Op::kSubtract, step, updates_.back().value);
    values.push_back(mean(graph_.apply(Op::kMultiply, steps, dt),
                          {MeaningKind::kContact, TANDEM_CONTACT_COUNT, group.owner}));
  }
  return values;
}

Nodes Quantities::command(const std::string& label) {
  const auto [column, width] = setup_.labelled_command(key_, label);
  Nodes values = graph_.load(Array::kCommands, column, width);
  for (int i = 0; i < width; ++i) mean(values[i], {MeaningKind::kCommand, 0, {0, column + i}});
  return values;
}

}  // namespace tandem::formula
