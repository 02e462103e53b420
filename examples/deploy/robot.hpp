// The robot's sensors and motors. Replace this file with one for your hardware.
#pragma once

#include "policy/policy.hpp"
#include "scene/scene.hpp"

class Robot {
 public:
  Robot(const std::string& scene, const deploy::Description& policy)
      : scene_(scene), kp_(policy.kp), kd_(policy.kd) {
    for (const std::string& joint : policy.joints) motors_.push_back(scene_.add_motor(joint));
  }

  deploy::Measurements measure(const deploy::Vector& command) const {
    const deploy::Body base = body();
    deploy::Measurements now{{}, {}, base.orientation, base.angular_velocity, command};
    for (const int motor : motors_) {
      now.position.push_back(scene_.position(motor));
      now.velocity.push_back(scene_.velocity(motor));
    }
    return now;
  }

  // An empty name means the base.
  deploy::Body body(const std::string& name = "") const { return scene_.body(name); }

  // Holds the servos' targets, and returns when the time has passed.
  void drive(const deploy::Numbers& targets, double seconds) {
    for (size_t i = 0; i < motors_.size(); ++i)
      scene_.command(motors_[i], {.q = targets[i], .kp = kp_[i], .kd = kd_[i]});
    scene_.advance(seconds);
  }

 private:
  deploy::Scene scene_;
  deploy::Numbers kp_, kd_;
  std::vector<int> motors_;
};
