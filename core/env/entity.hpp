// A task's "robot", one of its "entities", or some joints of either, bound to the model by name.
#pragma once

#include <vector>

#include "env/batch.hpp"
#include "tandem/sdk/mirror.hpp"

namespace tandem {

// Lists follow the task's joint order.
class Entity {
 public:
  enum class Kind { kDriven, kPassive };

  Entity(const Model& model, const Section& section, double control_dt, Kind kind);
  // `whole`, with the joints that the section's "joints" lists. Patterns match those of `whole`.
  Entity(const Model& model, const Section& section, const Entity& whole, const Entity& robot);
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;

  const TandemRobot& view() const { return view_; }
  // The place of one of the model's joints in the lists, or -1.
  int find(int joint) const;
  // Once the actions have set `drives`: reads the gains, and adds the servos to the layout.
  void make_servos(const Model& model, const Section& section, BatchLayout& layout);

  sdk::Texts joint_names;
  sdk::Numbers default_pos, kp, kd;  // only the robot has gains
  std::vector<TandemDrive> drives;
  bool is_used = false;  // a term has asked for it

 private:
  template <class Predicate>
  void bind_joints(const Model& model, const Section& section, const sdk::Texts& patterns,
                   Predicate is_candidate);
  void bind_root(const TandemModelInfo& model, int root);
  void read_driven(const Model& model, const Section& section);
  void read_passive(const Model& model, const Section& section);
  void read_gains(const Model& model, const Section& section);
  void warn_of_pose_beyond_limits(const Model& model, const Section& section) const;
  void read_mirror(const Section& section);
  void take_mirror_of(const Entity& robot);
  void fill_view();

  sdk::Mirror mirror_;
  std::vector<int32_t> joints_, qpos_, qvel_, actuators_;
  sdk::Numbers velocity_range_;
  TandemRobot view_ = sdk::sized<TandemRobot>();
};

}  // namespace tandem
