#include "model.hpp"

#include <pybind11/stl.h>

TandemModel::TandemModel(const TandemModelArgs& args, const TandemHost& host) {
  const tandem::sdk::Settings settings(args.settings);
  const std::string solver = settings.text("solver", "pgs", {"pgs", "newton"});
  const int iterations = settings.integer("iterations", 0, {0, 10000});
  python_ = tandem::motrix::adapter().attr("Model")(args.path, solver, iterations);

  if (const pybind11::object ignored = python_.attr("ignored"); pybind11::len(ignored) > 0) {
    const std::string fields = pybind11::str(pybind11::str(", ").attr("join")(ignored));
    host.warn((std::string(args.path) + ": MotrixSim ignores " + fields).c_str());
  }
  nominal_ = python_.attr("nominal")().cast<decltype(nominal_)>();
  info_ = {.struct_size = sizeof(TandemModelInfo),
           .timestep = python_.attr("timestep").cast<double>(),
           .nq = python_.attr("nq").cast<int32_t>(),
           .nv = python_.attr("nv").cast<int32_t>(),
           .bodies = names("bodies"),
           .joints = names("joints"),
           .geoms = names("geoms"),
           .sites = names("sites"),
           .actuators = names("actuators"),
           .body_parent = integers("body_parent"),
           .geom_body = integers("geom_body"),
           .joint_body = integers("joint_body"),
           .joint_type = integers("joint_type"),
           .joint_qpos = integers("joint_qpos"),
           .joint_qvel = integers("joint_qvel"),
           .joint_range = numbers("joint_range"),
           .actuator_joint = integers("actuator_joint"),
           .home_qpos = numbers("home_qpos"),
           .home_qvel = numbers("home_qvel"),
           .home_ctrl = numbers("home_ctrl"),
           .pair_count = static_cast<int32_t>(pybind11::len(python_.attr("pair_geoms")) / 2),
           .pair_geoms = integers("pair_geoms"),
           .servo_target_range = numbers("servo_target_range"),
           .servo_torque_range = numbers("servo_torque_range")};
}

TandemNames TandemModel::names(const char* attribute) {
  const TandemValue list =
      names_.emplace_back(python_.attr(attribute).cast<tandem::sdk::Texts>()).value();
  return {static_cast<int32_t>(list.count), list.texts};
}

const int32_t* TandemModel::integers(const char* attribute) {
  return integers_.emplace_back(python_.attr(attribute).cast<std::vector<int32_t>>()).data();
}

const double* TandemModel::numbers(const char* attribute) {
  return numbers_.emplace_back(python_.attr(attribute).cast<std::vector<double>>()).data();
}
