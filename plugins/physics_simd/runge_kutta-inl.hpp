// The classical fourth-order Runge-Kutta method, with Munthe-Kaas's correction for rotations.
#if defined(TANDEM_SIMD_RUNGE_KUTTA_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_RUNGE_KUTTA_
#undef TANDEM_SIMD_RUNGE_KUTTA_
#else
#define TANDEM_SIMD_RUNGE_KUTTA_
#endif

#include "integrator-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class RungeKutta {
 public:
  static constexpr int kStages = 4;

  // Call after the forward dynamics of each stage. Moves to the next stage's state, or after the
  // last to the end of the step.
  void advance(State& s, int stage) {
    constexpr std::array<float, kStages> kWeights{1.0F / 6, 1.0F / 3, 1.0F / 3, 1.0F / 6};
    constexpr std::array<float, kStages> kNextTimes{0.5F, 0.5F, 1, 1};
    if (stage == 0) begin(s);
    const bool is_last = stage == kStages - 1;
    // Adds to the weighted sum, and returns the rate that leads on from the step's first state.
    const auto next_rate = [&](Real rate, Real& sum) HWY_ATTR {
      sum += kWeights[stage] * rate;
      return is_last ? sum : kNextTimes[stage] * rate;
    };

    const float timestep = s.mechanism.timestep;
    correct_angular_velocities(s);
    for (int i = 0; i < s.dof_count(); ++i) {
      DofState& dof = s.dofs[i];
      dof.step = next_rate(dof.velocity, dofs_[i].velocity_sum);
      dofs_[i].displacement = timestep * dof.step;
      dof.velocity =
          dofs_[i].velocity + timestep * next_rate(dof.acceleration, dofs_[i].acceleration_sum);
    }
    s.qpos = qpos_;
    advance_positions(s, timestep, &DofState::step);

    s.activations = activations_;
    for (size_t i = 0; i < s.ctrl.size(); ++i) {
      const int activation = s.mechanism.actuators[i].activation;
      if (activation < 0) continue;
      s.activation_rates[i] = next_rate(s.activation_rates[i], activation_rate_sums_[i]);
      if (!is_last) s.activations[activation] += timestep * s.activation_rates[i];
    }
    if (is_last) advance_activations(s);
  }

 private:
  struct DofStep {
    Real velocity;  // at the step's start
    Real displacement, velocity_sum, acceleration_sum;
  };

  void begin(const State& s) {
    qpos_ = s.qpos;
    activations_ = s.activations;
    activation_rate_sums_.assign(s.ctrl.size(), 0);
    dofs_.resize(s.dofs.size());
    for (size_t i = 0; i < dofs_.size(); ++i) dofs_[i] = {s.dofs[i].velocity, 0, 0, 0};
  }

  // The rotation vector r from the step's start changes at w + r x w / 2 + r x (r x w) / 12.
  void correct_angular_velocities(State& s) const {
    for (int i = 1; i < s.node_count(); ++i) {
      if (s.mechanism.nodes[i].is_scalar()) continue;
      const int d = s.mechanism.nodes[i].angular_dof();
      const Vec3 r{dofs_[d].displacement, dofs_[d + 1].displacement, dofs_[d + 2].displacement};
      const Vec3 r_cross_w = cross(r, s.dof_vector(d, &DofState::velocity));
      const Vec3 correction = 0.5F * r_cross_w + 1.0F / 12 * cross(r, r_cross_w);
      s.dofs[d].velocity += correction.x;
      s.dofs[d + 1].velocity += correction.y;
      s.dofs[d + 2].velocity += correction.z;
    }
  }

  std::vector<Real> qpos_, activations_, activation_rate_sums_;
  std::vector<DofStep> dofs_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
