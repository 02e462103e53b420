#include "experiment/motor_loads.hpp"

#include "env/motors.hpp"
#include "tandem/sdk/motor.hpp"

namespace tandem {
namespace {

class MotorLoad {
 public:
  MotorLoad(const TandemMotor& motor, double peak) : motor_(motor), peak_(peak) {}

  void add(double torque, double velocity) {
    constexpr double kNearLimit = 0.99;
    if (std::isnan(torque)) return;
    torque_ = std::max(torque_, std::abs(torque));
    speed_ = std::max(speed_, std::abs(velocity));
    power_ = std::max(power_, torque * velocity);
    const double limit =
        sdk::torque_limit(torque * velocity > 0 ? motor_.driving : motor_.braking, velocity);
    saturated_ += std::abs(torque) >= kNearLimit * std::min(limit, peak_) ? 1 : 0;
    samples_ += 1;
  }

  Json summary() const {
    const TandemTorqueCurve& curve = motor_.driving;
    const double most = std::min(curve.most, peak_);
    double no_load_speed = HUGE_VAL;
    double power_limit = HUGE_VAL;
    if (curve.slope > 0) {
      no_load_speed = curve.stall / curve.slope;
      // Power peaks at half the no-load speed, or at the corner if that is later.
      const double speed = std::max(no_load_speed / 2, (curve.stall - most) / curve.slope);
      power_limit = speed * sdk::torque_limit(curve, speed);
    }
    return {{"peak_torque", torque_},
            {"torque_limit", std::min(std::max(curve.most, motor_.braking.most), peak_)},
            {"saturated", saturated_ / samples_},
            {"peak_speed", speed_},
            {"speed_limit", no_load_speed},
            {"peak_power", power_},
            {"power_limit", power_limit}};
  }

 private:
  TandemMotor motor_;
  double peak_;  // the model's own limit
  double torque_ = 0, speed_ = 0, power_ = 0, saturated_ = 0, samples_ = 0;
};

}  // namespace

Json motor_loads(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  const Task& task = policy.task();
  const TandemRobot& robot = task.robot.view();
  std::vector<MotorLoad> loads;
  loads.reserve(robot.joint_count);
  for (int i = 0; i < robot.joint_count; ++i) {
    loads.emplace_back(task.layout.motors[i], peak_torque(task.model.info(), robot.actuators[i]));
  }
  VectorEnv environments(task, policy.settings().evaluation_options(envs));
  environments.start(stop);
  const ActionCallback act = policy.actor_for(environments);
  const TandemPhysicsArrays& physics = environments.physics();
  for (int step = 0; step < task.episode_steps; ++step) {
    environments.rollout(1, act, {}, stop);
    for (int env = 0; env < envs; ++env) {
      for (int i = 0; environments.episode_steps()[env] > 0 && i < robot.joint_count; ++i) {
        const int actuator = robot.actuators[i];
        loads[i].add(row(physics.forces, env)[actuator], row(physics.qvel, env)[robot.qvel[i]]);
      }
    }
  }
  Json result;
  for (int i = 0; i < robot.joint_count; ++i)
    result[task.robot.joint_names[i]] = loads[i].summary();
  return result;
}

}  // namespace tandem
