#include "actuators.hpp"

#include "coordinates.hpp"

namespace tandem::simd {
namespace {

Coordinate site_transmission(const mjModel& m, ptrdiff_t site, const mjtNum* gear,
                             const Mechanism& mechanism) {
  const LocalPose pose =
      mechanism.bodies[m.site_bodyid[site]].compose(m.site_pos + 3 * site, m.site_quat + 4 * site);
  std::array<mjtNum, 6> turned{};
  mju_rotVecQuat(&turned[0], gear, pose.quaternion.data());
  mju_rotVecQuat(&turned[3], gear + 3, pose.quaternion.data());
  Coordinate coordinate{.kind = Coordinate::Kind::kSite,
                        .site = pose.rounded(),
                        .gear = {to_floats<3>(&turned[3]), to_floats<3>(&turned[0])}};
  mechanism.for_each_dof_between(
      pose.frame, 0, [&](int dof, bool /*moves_first*/) { coordinate.dofs.push_back(dof); });
  return coordinate;
}

// Of a ball or free joint.
Coordinate joint_transmission(const Node& node, bool is_in_parent, const mjtNum* gear) {
  Coordinate coordinate{
      .kind = is_in_parent ? Coordinate::Kind::kJointInParent : Coordinate::Kind::kJoint,
      .gear = {to_floats<3>(gear + (node.joint == mjJNT_FREE ? 3 : 0)), to_floats<3>(gear)}};
  for (int dof = node.first_dof; dof < node.end_dof; ++dof) coordinate.dofs.push_back(dof);
  return coordinate;
}

void set_transmission(const mjModel& m, ptrdiff_t i, Actuator& actuator, Mechanism& mechanism) {
  const int type = m.actuator_trntype[i];
  const int target = m.actuator_trnid[2 * i];
  const mjtNum* gear = m.actuator_gear + 6 * i;
  actuator.dof = actuator.coordinate = -1;
  actuator.gear = static_cast<float>(gear[0]);
  if (type == mjTRN_TENDON) {
    actuator.coordinate = target;
  } else if (type == mjTRN_SITE) {
    actuator.coordinate =
        add_coordinate(m, site_transmission(m, target, gear, mechanism), mechanism);
    actuator.gear = 1;
  } else if (const Node& node = mechanism.nodes[target + 1]; node.is_scalar()) {
    actuator.dof = node.first_dof;
  } else {
    actuator.coordinate =
        add_coordinate(m, joint_transmission(node, type == mjTRN_JOINTINPARENT, gear), mechanism);
    actuator.gear = 1;
    const bool is_servo = m.actuator_gaintype[i] == mjGAIN_FIXED &&
                          m.actuator_biastype[i] == mjBIAS_AFFINE &&
                          m.actuator_gainprm[mjNGAIN * i] == -m.actuator_biasprm[mjNBIAS * i + 1] &&
                          m.actuator_dyntype[i] <= mjDYN_INTEGRATOR;
    if (is_servo && node.joint == mjJNT_BALL) {
      actuator.period = static_cast<float>(2 * mjPI * mju_norm3(gear));
    }
  }
}

void set_dynamics(const mjModel& m, ptrdiff_t i, Actuator& actuator) {
  const int type = m.actuator_dyntype[i];
  const bool is_filter = type != mjDYN_INTEGRATOR;
  const double time_constant = std::max(m.actuator_dynprm[mjNDYN * i], mjMINVAL);
  const double exact_step = -time_constant * std::expm1(-m.opt.timestep / time_constant);
  actuator.activation = m.actuator_actadr[i];
  actuator.input_rate = static_cast<float>(is_filter ? 1 / time_constant : 1);
  actuator.leak = is_filter ? 1 : 0;
  actuator.activation_step =
      static_cast<float>(type == mjDYN_FILTEREXACT ? exact_step : m.opt.timestep);
  actuator.acts_early = m.actuator_actearly[i];
  actuator.activation_range = to_interval(m.actuator_actlimited[i], m.actuator_actrange + 2 * i);
}

}  // namespace

void add_actuators(const mjModel& m, Mechanism& mechanism) {
  const bool has_actuation = !is_disabled(m, mjDSBL_ACTUATION);
  for (ptrdiff_t i = 0; i < m.nu; ++i) {
    const int group = m.actuator_group[i];
    const bool is_in_disabled_group =
        group >= 0 && group <= 30 && (m.opt.disableactuator & (1 << group)) != 0;
    const mjtNum* gain = m.actuator_gainprm + mjNGAIN * i;
    const mjtNum* bias = m.actuator_biasprm + mjNBIAS * i;
    const bool has_bias = m.actuator_biastype[i] == mjBIAS_AFFINE;
    const bool has_affine_gain = m.actuator_gaintype[i] == mjGAIN_AFFINE;
    // As in MuJoCo, the force range applies in a disabled group too.
    Actuator actuator{
        .is_enabled = has_actuation && !is_in_disabled_group,
        .bias = static_cast<float>(has_bias ? bias[0] : 0),
        .length_gain = static_cast<float>(has_affine_gain ? gain[1] : 0),
        .velocity_gain = static_cast<float>(has_affine_gain ? gain[2] : 0),
        .ctrl_range = to_interval(m.actuator_ctrllimited[i] && !is_disabled(m, mjDSBL_CLAMPCTRL),
                                  m.actuator_ctrlrange + 2 * i),
        .force_range = to_interval(has_actuation && m.actuator_forcelimited[i],
                                   m.actuator_forcerange + 2 * i)};
    set_transmission(m, i, actuator, mechanism);
    set_dynamics(m, i, actuator);
    if (actuator.coordinate >= 0 && (actuator.velocity_gain != 0 || (has_bias && bias[2] != 0))) {
      mark_damped(actuator.coordinate, mechanism);
    }
    mechanism.actuators.push_back(actuator);
  }
}

void add_motors(const TandemBatchArgs& args, Mechanism& mechanism) {
  const auto rounded = [](const TandemTorqueCurve& curve) {
    return TorqueCurve{static_cast<float>(curve.stall), static_cast<float>(curve.slope),
                       static_cast<float>(curve.least), static_cast<float>(curve.most)};
  };
  for (int i = 0; args.motors != nullptr && i < args.servo_count; ++i) {
    Actuator& actuator = mechanism.actuators[args.servos[i].actuator];
    actuator.driving = rounded(args.motors[i].driving);
    actuator.braking = rounded(args.motors[i].braking);
  }
}

}  // namespace tandem::simd
