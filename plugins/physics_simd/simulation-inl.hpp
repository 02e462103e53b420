// The stages of a step, in order.
#if defined(TANDEM_SIMD_SIMULATION_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SIMULATION_
#undef TANDEM_SIMD_SIMULATION_
#else
#define TANDEM_SIMD_SIMULATION_
#endif

#include "collision-inl.hpp"
#include "forces-inl.hpp"
#include "io-inl.hpp"
#include "kinematics-inl.hpp"
#include "noslip-inl.hpp"
#include "runge_kutta-inl.hpp"
#include "solver-inl.hpp"
#include "stepper.hpp"
#include "welds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Simulation final : public Stepper {
 public:
  Simulation(const Mechanism& mechanism, const TandemPhysicsArrays& arrays)
      : state_(mechanism), collision_detector_(state_), arrays_(arrays) {
    if (mechanism.solves_in_joint_space) system_ = std::make_unique<JointSpaceSystem>(mechanism);
  }

  void advance(const Block& block, int substeps) override {
    State& s = state_;
    load_block(block);
    place_fixed_frames(s);
    forward_kinematics(s);
    const int stages = s.mechanism.is_runge_kutta ? RungeKutta::kStages : 1;
    for (int64_t i = 0; i < std::max(int64_t{substeps} * stages, int64_t{1}); ++i) {
      delay_controls(s, i / stages);
      evaluate_coordinates(s);
      compute_node_forces(s);
      compute_joint_forces(s);
      collision_detector_.detect(s, i == 0);
      make_welds(s);
      make_joint_constraints(s);
      make_coordinate_constraints(s);
      solver_.solve(s, system_.get());
      if (s.mechanism.noslip_iterations > 0) noslip_.apply(s);
      if (substeps > 0) {
        if (s.mechanism.is_runge_kutta) {
          runge_kutta_.advance(s, static_cast<int>(i % stages));
        } else {
          integrate(s, system_.get());
        }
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
    const BlockRows qvel(arrays_.qvel, block.first_env, block.selected);
    for (int i = 0; i < s.dof_count(); ++i) {
      s.dofs[i].velocity = s.mechanism.step_reads_qvel ? qvel.read(i) : s.scalar(layout.qvel + i);
      s.dofs[i].acceleration = s.scalar(layout.warm_start + i);
    }
    for (int i = 0; i < std::ssize(s.activations); ++i) {
      s.activations[i] = s.scalar(layout.activation + i);
    }
    read_inputs(s, {arrays_.ctrl, block.first_env, block.selected},
                {arrays_.wrenches, block.first_env, block.selected});
    read_motors(s, {arrays_.motors, block.first_env, block.selected});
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
    for (int i = 0; i < std::ssize(s.activations); ++i) {
      store_live(layout.activation + i, s.activations[i]);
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
  CollisionDetector collision_detector_;
  std::unique_ptr<JointSpaceSystem> system_;
  Solver solver_;
  Noslip noslip_;
  RungeKutta runge_kutta_;
  TandemPhysicsArrays arrays_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
