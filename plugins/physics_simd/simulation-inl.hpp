// The stages of a step, in order.
#if defined(TANDEM_SIMD_SIMULATION_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SIMULATION_
#undef TANDEM_SIMD_SIMULATION_
#else
#define TANDEM_SIMD_SIMULATION_
#endif

#include "collision-inl.hpp"
#include "forces-inl.hpp"
#include "integrator-inl.hpp"
#include "io-inl.hpp"
#include "kinematics-inl.hpp"
#include "solver-inl.hpp"
#include "stepper.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Simulation final : public Stepper {
 public:
  Simulation(const Mechanism& mechanism, const TandemPhysicsArrays& arrays)
      : state_(mechanism), arrays_(arrays) {}

  const State& state() const { return state_; }

  void advance(const Block& block, int substeps) override {
    State& s = state_;
    load_block(block);
    forward_kinematics(s);
    for (int substep = 0; substep < std::max(substeps, 1); ++substep) {
      compute_node_forces(s);
      compute_joint_forces(s);
      detect_collisions(s);
      make_joint_constraints(s);
      solver_.solve(s);
      if (substeps > 0) {
        integrate(s);
        forward_kinematics(s);
      }
      mask_diverged();
    }
    if (substeps > 0) store_state(block);
    write_outputs(block);
  }

 private:
  static HWY_INLINE Mask is_valid(Real value) { return abs(value) <= static_cast<float>(mjMAXVAL); }

  void mask_diverged() {
    Mask live = state_.live;
    for (const Real position : state_.qpos) live &= is_valid(position);
    for (const DofState& dof : state_.dofs) {
      live &= is_valid(dof.velocity) & is_valid(dof.acceleration);
    }
    state_.live = live;
  }

  void load_block(const Block& block) {
    State& s = state_;
    const Layout& layout = s.mechanism.layout;
    s.data = block.data;
    s.live = from_bits(block.selected);
    for (int i = 0; i < s.mechanism.qpos_size; ++i) s.qpos[i] = s.scalar(layout.qpos + i);
    for (int i = 0; i < s.dof_count(); ++i) {
      s.dofs[i].velocity = s.scalar(layout.qvel + i);
      s.dofs[i].acceleration = s.scalar(layout.warm_start + i);
    }
    read_inputs(s, {arrays_.ctrl, block.first_env, block.selected},
                {arrays_.wrenches, block.first_env, block.selected});
    for (size_t i = 0; i < s.ctrl.size(); ++i) {
      s.live &= is_valid(saturate(s.ctrl[i], s.mechanism.actuators[i].ctrl_range));
    }
    mask_diverged();
  }

  BlockRows live_rows(const Block& block, TandemRows rows) const {
    return {rows, block.first_env, to_bits(state_.live)};
  }

  void store_state(const Block& block) const {
    const State& s = state_;
    const Layout& layout = s.mechanism.layout;
    const auto store_live = [&](ptrdiff_t index, Real value) HWY_ATTR {
      store(select(s.live, value, s.scalar(index)), block.data + index * kLanes);
    };
    const BlockRows qpos = live_rows(block, arrays_.qpos);
    const BlockRows qvel = live_rows(block, arrays_.qvel);
    for (int i = 0; i < s.mechanism.qpos_size; ++i) {
      store_live(layout.qpos + i, s.qpos[i]);
      qpos.write(i, s.qpos[i]);
    }
    for (int i = 0; i < s.dof_count(); ++i) {
      store_live(layout.qvel + i, s.dofs[i].velocity);
      store_live(layout.warm_start + i, s.dofs[i].acceleration);
      qvel.write(i, s.dofs[i].velocity);
    }
  }

  void write_outputs(const Block& block) const {
    const State& s = state_;
    const BlockRows forces = live_rows(block, arrays_.forces);
    for (ptrdiff_t i = 0; i < std::ssize(s.ctrl); ++i) forces.write(i, s.actuator_forces[i]);
    write_contacts(s, live_rows(block, arrays_.contacts), arrays_.contacts.width);
    write_frames(s, live_rows(block, arrays_.frames));
    const uint32_t live = to_bits(s.live);
    for (uint32_t remaining = block.selected; remaining != 0; remaining &= remaining - 1) {
      const int lane = std::countr_zero(remaining);
      arrays_.diverged[block.first_env + lane] = (live >> lane & 1) != 0 ? 0 : 1;
    }
  }

  State state_;
  Solver solver_;
  TandemPhysicsArrays arrays_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
