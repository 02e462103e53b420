#include "model.hpp"

namespace {

pybind11::object load_python_model(const TandemModelArgs& args) {
  const tandem::sdk::Settings settings(args.settings);
  const std::string solver = settings.text("solver", "pgs", {"pgs", "newton"});
  const int iterations = settings.integer("iterations", 0, {0, 10000});
  return tandem::motrix::adapter().attr("Model")(args.path, solver, iterations);
}

}  // namespace

TandemModel::TandemModel(const TandemModelArgs& args, const TandemHost& host)
    : python_(load_python_model(args)), arrays_(python_) {
  if (const pybind11::object ignored = python_.attr("ignored"); pybind11::len(ignored) > 0) {
    const std::string fields = pybind11::str(pybind11::str(", ").attr("join")(ignored));
    host.warn((std::string(args.path) + ": MotrixSim ignores " + fields).c_str());
  }
  nominal_ = python_.attr("nominal")().cast<decltype(nominal_)>();
  info_.struct_size = sizeof(TandemModelInfo);
  info_.timestep = python_.attr("timestep").cast<double>();
  info_.nq = python_.attr("nq").cast<int32_t>();
  info_.nv = python_.attr("nv").cast<int32_t>();
  info_.bodies = arrays_.names("bodies");
  info_.joints = arrays_.names("joints");
  info_.geoms = arrays_.names("geoms");
  info_.sites = arrays_.names("sites");
  info_.actuators = arrays_.names("actuators");
  info_.body_parent = arrays_.integers("body_parent");
  info_.geom_body = arrays_.integers("geom_body");
  info_.joint_body = arrays_.integers("joint_body");
  info_.joint_type = arrays_.integers("joint_type");
  info_.joint_qpos = arrays_.integers("joint_qpos");
  info_.joint_qvel = arrays_.integers("joint_qvel");
  info_.joint_range = arrays_.numbers("joint_range");
  info_.actuator_joint = arrays_.integers("actuator_joint");
  info_.home_qpos = arrays_.numbers("home_qpos");
  info_.home_qvel = arrays_.numbers("home_qvel");
  info_.home_ctrl = arrays_.numbers("home_ctrl");
  info_.pair_count = static_cast<int32_t>(pybind11::len(python_.attr("pair_geoms")) / 2);
  info_.pair_geoms = arrays_.integers("pair_geoms");
  info_.servo_target_range = arrays_.numbers("servo_target_range");
  info_.servo_torque_range = arrays_.numbers("servo_torque_range");
  geometry_.emplace(python_, info_);
}
