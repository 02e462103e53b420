// The "robot" section of a task, bound to its model by name.
#pragma once

#include <vector>

#include "env/model.hpp"
#include "tandem/sdk/mirror.hpp"

namespace tandem {

// Lists follow the task's joint order.
class Robot {
 public:
  Robot(const Model& model, const Section& section, double control_dt);
  Robot(const Robot&) = delete;
  Robot& operator=(const Robot&) = delete;

  const TandemRobot& view() const { return view_; }
  std::vector<TandemServo> servos() const;

  sdk::Texts joint_names;
  sdk::Numbers default_pos, kp, kd;

 private:
  void bind_joints(const Model& model, const Section& section);
  void bind_base(const TandemModelInfo& model);
  void warn_of_idle_settings(const Model& model, const Section& section) const;
  void read_mirror(const Section& section);

  sdk::Mirror mirror_;
  std::vector<int32_t> joints_, qpos_, qvel_, actuators_;
  TandemRobot view_ = sdk::sized<TandemRobot>();
};

}  // namespace tandem
