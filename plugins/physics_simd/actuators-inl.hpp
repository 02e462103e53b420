// Actuator forces, and the dynamics of their activations.
#if defined(TANDEM_SIMD_ACTUATORS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_ACTUATORS_
#undef TANDEM_SIMD_ACTUATORS_
#else
#define TANDEM_SIMD_ACTUATORS_
#endif

#include "coordinates-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Unlike clamp, this always propagates a NaN, so that divergence is detected.
HWY_INLINE Real saturate(Real value, Interval range) {
  return select(value < range.low, range.low, select(value > range.high, range.high, value));
}

HWY_INLINE Mask is_inside(Real value, Interval range) {
  return (value > range.low) & (value < range.high);
}

HWY_INLINE Real next_activation(const Actuator& actuator, Real activation, Real rate) {
  return saturate(activation + actuator.activation_step * rate, actuator.activation_range);
}

inline void delay_controls(State& s, int64_t substep) {
  for (size_t i = 0; i < s.motors.size(); ++i) {
    const MotorState& motor = s.motors[i];
    s.ctrl[i] = select(motor.delay > static_cast<float>(substep), motor.previous_ctrl, motor.ctrl);
  }
}

// Clips a force to the torque-speed curves, as TandemMotor describes.
HWY_INLINE Real limit_by_speed(const Actuator& actuator, Real strength, Real velocity, Real force) {
  const auto limit = [&](const TorqueCurve& curve) HWY_ATTR {
    return strength * clamp(curve.stall - curve.slope * abs(velocity), curve.least, curve.most);
  };
  const Real driving = limit(actuator.driving);
  const Real braking = limit(actuator.braking);
  const Real low = -select(velocity > 0, braking, driving);
  const Real high = select(velocity > 0, driving, braking);
  return select(force < low, low, select(force > high, high, force));
}

// The control, or the activation that follows it.
HWY_INLINE Real actuator_input(State& s, int index) {
  const Actuator& actuator = s.mechanism.actuators[index];
  const Real ctrl = saturate(s.ctrl[index], actuator.ctrl_range);
  if (actuator.activation < 0) return ctrl;
  const Real activation = s.activations[actuator.activation];
  const Real rate =
      actuator.is_enabled ? actuator.input_rate * (ctrl - actuator.leak * activation) : 0;
  s.activation_rates[index] = rate;
  return actuator.acts_early ? next_activation(actuator, activation, rate) : activation;
}

// force = (gain . [1, length, velocity]) * input + bias . [1, length, velocity]
HWY_INLINE void add_actuator(State& s, int index) {
  const Mechanism& mechanism = s.mechanism;
  const Actuator& actuator = mechanism.actuators[index];
  const bool has_dof = actuator.dof >= 0;
  const Real length = actuator.gear * (has_dof ? joint_position(s, actuator.dof)
                                               : s.coordinates[actuator.coordinate].length);
  const Real velocity = actuator.gear * (has_dof ? s.dofs[actuator.dof].velocity
                                                 : s.coordinates[actuator.coordinate].velocity);
  Real input = actuator_input(s, index);
  if (actuator.period > 0) {
    input -= actuator.period * floor((input - length) / actuator.period + 0.5F);
  }
  const Vec3 gains = s.vector(mechanism.layout.gain + Layout::kGainSize * index);
  const Real per_length = gains.y + actuator.length_gain * input;
  Real per_velocity = gains.z + actuator.velocity_gain * input;
  const Real unclamped =
      gains.x * input + actuator.bias + per_length * length + per_velocity * velocity;
  Real force = unclamped;
  if (mechanism.has_motors) {
    force = limit_by_speed(actuator, s.motors[index].strength, velocity, force);
    per_velocity = zero_unless(equal(force, unclamped), per_velocity);
  }
  force = saturate(actuator.is_enabled ? force : 0, actuator.force_range);
  s.actuator_forces[index] = force;
  if (has_dof) {
    s.dofs[actuator.dof].residual_force += actuator.gear * force;
  } else {
    s.add_coordinate_force(actuator.coordinate, actuator.gear * force);
  }
  if (mechanism.is_implicit && actuator.is_enabled) {
    (has_dof ? s.dofs[actuator.dof].damping : s.coordinates[actuator.coordinate].damping) -=
        zero_unless(is_inside(force, actuator.force_range),
                    actuator.gear * actuator.gear * per_velocity);
  }
}

inline void advance_activations(State& s) {
  for (size_t i = 0; !s.activations.empty() && i < s.ctrl.size(); ++i) {
    const Actuator& actuator = s.mechanism.actuators[i];
    if (actuator.activation < 0) continue;
    Real& activation = s.activations[actuator.activation];
    activation = next_activation(actuator, activation, s.activation_rates[i]);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
