// Random MJCF kinematic trees, using the features that the simd engine supports.
#pragma once

#include <fmt/format.h>

#include <string>

#include "tandem/sdk/random.hpp"

namespace tandem {

class RandomModel {
 public:
  explicit RandomModel(uint64_t seed) : random_(seed) {}

  std::string xml() {
    std::string text = fmt::format("<mujoco><option timestep='{}'", pick({"0.002", "0.005"}));
    text += " integrator='" + pick({"Euler", "implicitfast"}) + "'";
    text += " cone='" + pick({"pyramidal", "elliptic"}) + "'";
    text += " impratio='" + pick({"1", "1", "10"}) + "'/><worldbody>";
    text += "<geom type='plane' size='0 0 1' conaffinity='3' euler='" + numbers(2, -5, 5) + " 0'";
    text += contact_attributes() + "/>";
    text += "<geom type='capsule' size='0.05 0.5' pos='0 0.1 0' euler='0 80 20'/>";
    for (int tree = 0; tree < 2; ++tree) {
      text += fmt::format("<body pos='{} 0 {}'>", 0.3 * tree, 0.3 + 0.4 * tree);
      text += chance(0.8) ? "<joint type='free'" + passive() + "/>" : joint();
      text += geom();
      text += chance(0.8) ? children(2) : "";
      text += "</body>";
    }
    return text + "</worldbody><actuator>" + actuators_ + "</actuator></mujoco>";
  }

 private:
  bool chance(double probability) { return random_.uniform() < probability; }
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_.below(std::ssize(choices))];
  }
  std::string numbers(int count, double low, double high) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format(" {:.4f}", random_.uniform(low, high));
    return text;
  }
  std::string attribute(const char* name, int count, double low, double high) {
    return fmt::format(" {}='{}'", name, numbers(count, low, high));
  }
  std::string maybe(const char* name, double low, double high) {
    return chance(0.4) ? attribute(name, 1, low, high) : "";
  }
  std::string pose(double max_offset) {
    const std::string position = attribute("pos", 3, -max_offset, max_offset);
    return position + attribute("euler", 3, -180, 180);
  }

  std::string solver_params(const std::string& suffix) {
    std::string text =
        " solref" + suffix + "='" + pick({"0.02 1", "0.003 1", "0.04 0.7", "-3000 -90"});
    return text + "' solimp" + suffix + "='" +
           pick({"0.9 0.95 0.001", "0.6 0.97 0.02 0.3 3", "0.8 0.99 0.01 0.5 1", "0.9 0.9 0"}) +
           "'";
  }

  std::string contact_attributes() {
    std::string text = " condim='" + pick({"1", "3", "3", "4", "6"}) + "'";
    text += " priority='" + pick({"0", "0", "1"}) + "'";
    text += " friction='" + numbers(1, 0.2, 1.2);
    text += numbers(2, 0.002, 0.03) + "'";
    text += maybe("density", 500, 1500);
    text += maybe("margin", 0, 0.01);
    text += maybe("gap", 0, 0.01);
    return text + solver_params("");
  }

  // Boxes and cylinders collide only with the floor.
  std::string geom() {
    std::string text = "<geom type=" + pick({"'sphere'", "'capsule'", "'capsule'",
                                             "'box' contype='2' conaffinity='0'",
                                             "'cylinder' contype='2' conaffinity='0'"});
    text += attribute("size", 3, 0.03, 0.08);
    text += pose(0.05);
    return text + contact_attributes() + "/>";
  }

  std::string passive() {
    std::string text = maybe("armature", 0, 0.02);
    text += maybe("damping", 0, 0.3);
    text += maybe("stiffness", 0, 3);
    return text + maybe("frictionloss", 0, 0.1);
  }

  std::string joint() {
    const bool slides = chance(0.25);
    const std::string name = fmt::format("joint{}", joints_++);
    std::string text = "<joint name='" + name + (slides ? "' type='slide'" : "'");
    text += attribute("axis", 3, -1, 1);
    text += attribute("pos", 3, -0.05, 0.05);
    text += passive();
    text += maybe("ref", -0.02, 0.02);
    text += maybe("springref", -0.1, 0.1);
    text += maybe("margin", 0, 0.02);
    text += slides ? " range='-0.08 0.05'" : pick({"", " range='-40 25'"});
    text += pick({"", " actuatorfrcrange='-0.6 0.8'"});
    text += solver_params("limit");
    if (chance(0.7)) {
      actuators_ += pick({"<motor", "<position kp='2' kv='0.02'", "<velocity kv='0.03'"});
      actuators_ += " joint='" + name + "' gear='" + pick({"1", "-1.5"}) + "'";
      actuators_ += pick({"", " ctrlrange='-0.5 0.3'"});
      actuators_ += pick({"", " forcerange='-0.4 0.7'"}) + "/>";
    }
    return text + "/>";
  }

  std::string children(int depth) {
    std::string text;
    for (int64_t child = depth > 0 ? random_.below(2) : -1; child >= 0; --child) {
      text += "<body" + pose(0.2) + ">";
      for (int64_t count = (random_.below(4) + 1) / 2; count > 0; --count) text += joint();
      text += geom();
      text += children(depth - 1) + "</body>";
    }
    return text;
  }

  sdk::Random random_;
  int joints_ = 0;
  std::string actuators_;
};

}  // namespace tandem
