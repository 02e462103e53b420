// A task's "robot", or one of its "entities", bound to the model by name.
#pragma once

#include <vector>

#include "env/model.hpp"
#include "tandem/sdk/mirror.hpp"

namespace tandem {

// Lists follow the task's joint order.
class Entity {
 public:
  enum class Kind { kDriven, kPassive };

  Entity(const Model& model, const Section& section, double control_dt, Kind kind);
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;

  const TandemRobot& view() const { return view_; }
  std::vector<TandemServo> servos() const;

  sdk::Texts joint_names;
  sdk::Numbers default_pos, kp, kd;  // a passive entity has no gains
  bool is_used = false;              // a term has asked for it

 private:
  void bind_joints(const Model& model, const Section& section);
  void bind_root(const TandemModelInfo& model, int root);
  void read_driven(const Model& model, const Section& section);
  void read_passive(const Model& model, const Section& section);
  void warn_of_ineffective_settings(const Model& model, const Section& section) const;
  void read_mirror(const Section& section);

  sdk::Mirror mirror_;
  std::vector<int32_t> joints_, qpos_, qvel_, actuators_;
  TandemRobot view_ = sdk::sized<TandemRobot>();
};

}  // namespace tandem
