// What a formula can read of an environment.
#pragma once

#include "graph.hpp"
#include "term_helpers.hpp"

namespace tandem::formula {

// What a node measures, which gives its mirror image.
struct Meaning {
  enum class Kind { kTime, kJoint, kAction, kCommand, kFrame, kContact };

  Kind kind;
  int quantity;        // tells apart those of one object, such as a frame's column
  TandemFrame object;  // of an action or a command, `object` is its column
};

class Quantities {
 public:
  // Errors name the setting `key`.
  Quantities(const sdk::Setup& setup, const char* key, Graph& graph)
      : setup_(setup), key_(key), graph_(graph) {}

  static sdk::Texts names();
  // One of those names; empty if it is none.
  Nodes named(const std::string& name);

  // `array` is kQpos or kQvel.
  Nodes joints(Array array, const sdk::Texts& patterns);
  // `first` is a TANDEM_FRAME_* column.
  Nodes frame(const std::string& name, int first, int count);
  Nodes force(const sdk::Texts& patterns);
  Nodes air_time(const sdk::Texts& patterns);
  Nodes command(const std::string& label);
  Nodes sensor(const std::string& name);

  // Of a value's course over the episode so far. A second run in one step changes none of them.
  NodeId initial(NodeId value);
  NodeId previous(NodeId value);
  NodeId peak(NodeId value);
  NodeId integral(NodeId value);

  // The term's state, as each step leaves it and as an episode begins.
  const std::vector<Assignment>& updates() const { return updates_; }
  const std::vector<Assignment>& resets() const { return resets_; }
  const std::map<NodeId, Meaning>& meanings() const { return meanings_; }

 private:
  NodeId mean(NodeId node, const Meaning& meaning);
  NodeId joint_value(Array array, int joint, int column);
  NodeId acceleration(int joint);
  NodeId episode_step();
  NodeId failed();
  // 1 in a step's first run, and 0 in any other and at a reset.
  NodeId is_new_step();
  // The sum over the group's geoms of a TANDEM_CONTACT_* column.
  NodeId contact_sum(const sdk::GeomGroup& group, int column);
  std::vector<sdk::GeomGroup> geom_groups(const sdk::Texts& patterns) const;
  // A new column of the state. `update(stored)` gives what a step stores in it.
  template <class Update>
  NodeId remember(NodeId initial, Update update);
  Nodes kinematic_sensor(const TandemSensor& sensor);

  const sdk::Setup& setup_;
  const char* key_;
  Graph& graph_;
  std::vector<Assignment> updates_, resets_;
  std::map<NodeId, Meaning> meanings_;
};

}  // namespace tandem::formula
