// Random MJCF kinematic trees, using the features that the simd engine supports.
#pragma once

#include <fmt/format.h>

#include <string>

#include "tandem/sdk/random.hpp"

namespace tandem {

class RandomModel {
 public:
  // `is_full` adds every shape, ball joints, tendons, equalities, activations and the rest.
  explicit RandomModel(uint64_t seed, bool is_full = false) : random_(seed), is_full_(is_full) {}

  std::string xml() {
    std::string text = fmt::format("<mujoco><option timestep='{}'", pick({"0.002", "0.005"}));
    text += " integrator='" + (maybe_full(0.25) ? "RK4" : pick({"Euler", "implicitfast"})) + "'";
    if (maybe_full(0.3)) text += " density='50' viscosity='0.05' wind='1 0 0.5'";
    text += " cone='" + pick({"pyramidal", "elliptic"}) + "'";
    text += " impratio='" + pick({"1", "1", "10"}) + "'/><worldbody>";
    text += "<geom type='plane' size='0 0 1' conaffinity='3' euler='" + numbers(2, -5, 5) + " 0'";
    text += contact_attributes() + "/>";
    text += "<geom type='capsule' size='0.05 0.5' pos='0 0.1 0' euler='0 80 20'/>";
    for (int tree = 0; tree < 2; ++tree) {
      text += fmt::format("<body name='tree{}' pos='{} 0 {}'>", tree, 0.3 * tree, 0.3 + 0.4 * tree);
      text += chance(0.8) ? "<joint type='free'" + passive() + "/>" : joint();
      text += geom();
      text += chance(0.8) ? children(2) : "";
      text += "</body>";
    }
    text += "</worldbody>";
    if (is_full_) text += couplings();
    return text + "<actuator>" + actuators_ + "</actuator></mujoco>";
  }

 private:
  bool chance(double probability) { return random_.uniform() < probability; }
  bool maybe_full(double probability) { return is_full_ && chance(probability); }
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

  // Unless the model is full, boxes and cylinders collide only with the floor.
  std::string geom() {
    std::string text = is_full_ ? fmt::format("<site name='site{}'{}/>", sites_++, pose(0.05)) : "";
    text += "<geom type=";
    text += is_full_
                ? pick({"'sphere'", "'capsule'", "'box'", "'cylinder'", "'ellipsoid'",
                        "'mesh' mesh='rock'"})
                : pick({"'sphere'", "'capsule'", "'capsule'", "'box' contype='2' conaffinity='0'",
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
    if (maybe_full(0.3)) text += " actuatorgravcomp='true'";
    if (chance(0.7)) {
      actuators_ += pick({"<motor", "<position kp='2' kv='0.02'", "<velocity kv='0.03'"});
      actuators_ += " joint='" + name + "' gear='" + pick({"1", "-1.5"}) + "'";
      actuators_ += pick({"", " ctrlrange='-0.5 0.3'"});
      actuators_ += pick({"", " forcerange='-0.4 0.7'"}) + "/>";
    }
    return text + "/>";
  }

  std::string ball_joint() {
    const std::string name = fmt::format("ball{}", balls_++);
    std::string text = "<joint type='ball' name='" + name + "'" + attribute("pos", 3, -0.05, 0.05);
    text += passive();
    text += pick({"", " range='0 30'"});
    actuators_ += pick({"<motor joint", "<motor jointinparent", "<position kp='0.5' joint"});
    actuators_ += "='" + name + "'" + attribute("gear", 3, -0.3, 0.3) + "/>";
    return text + "/>";
  }

  // A mesh, tendons, equalities, and actuators on tendons and sites.
  std::string couplings() {
    std::string text =
        "<asset><mesh name='rock' vertex='" + numbers(3 * 30, -0.06, 0.06) + "'/></asset>";
    text += "<tendon><spatial name='cord'" + pick({"", " range='0 0.5'"});
    text += attribute("stiffness", 1, 1, 20);
    text += maybe("damping", 0, 0.3);
    text += maybe("frictionloss", 0, 0.3);
    text += pick({"", " springlength='0 0.2'", " springlength='0.1 0.3'"});
    text += fmt::format("><site site='site0'/><site site='site{}'/></spatial>", sites_ - 1);
    actuators_ +=
        pick({"<motor", "<position kp='3' kv='0.1' timeconst='0.03'"}) + " tendon='cord'/>";
    actuators_ += "<general site='site0' dyntype='" + pick({"none", "filter", "integrator"});
    actuators_ += "' dynprm='0.05'" + attribute("gear", 6, -0.1, 0.1) + "/>";
    std::string equalities;
    if (joints_ >= 2) {
      text += "<fixed name='belt'" + pick({"", " range='-0.1 0.1'"});
      text += maybe("damping", 0, 0.02);
      text += "><joint joint='joint0' coef='0.7'/><joint joint='joint1' coef='-1'/></fixed>";
      equalities +=
          pick({"", "<joint joint1='joint1' joint2='joint0' polycoef='0.01 0.5 0.3 0 0.1'/>",
                "<tendon tendon1='belt'/>", "<tendon tendon1='belt' tendon2='cord'/>"});
    }
    equalities += pick({"", "", "<connect body1='tree1' body2='tree0' anchor='0.1 0 -0.1'/>",
                        "<weld body1='tree0' body2='tree1' anchor='0 0.1 0' torquescale='0.3'/>"});
    return text + "</tendon><equality>" + equalities + "</equality>";
  }

  std::string children(int depth) {
    std::string text;
    for (int64_t child = depth > 0 ? random_.below(2) : -1; child >= 0; --child) {
      text += "<body" + pose(0.2);
      text += maybe_full(0.3) ? " gravcomp='0.7'>" : ">";
      if (maybe_full(0.3)) {
        text += ball_joint();
      } else {
        for (int64_t count = (random_.below(4) + 1) / 2; count > 0; --count) text += joint();
      }
      text += geom();
      text += children(depth - 1) + "</body>";
    }
    return text;
  }

  sdk::Random random_;
  bool is_full_;
  int joints_ = 0, balls_ = 0, sites_ = 0;
  std::string actuators_;
};

}  // namespace tandem
