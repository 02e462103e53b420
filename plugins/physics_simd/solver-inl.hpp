// Finds the joints' accelerations under all constraints, by Newton's method on MuJoCo's cost.
//
// A contact with the world stiffens its node as added inertia would, and a joint's row as armature
// would. So Newton's step is the tree's own solution with those added.
#if defined(TANDEM_SIMD_SOLVER_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SOLVER_
#undef TANDEM_SIMD_SOLVER_
#else
#define TANDEM_SIMD_SOLVER_
#endif

#include "coupling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Solver {
 public:
  // Starts from the accelerations that the state has.
  void solve(State& s) {
    coupling_.mark_nodes(s);
    start(s);
    Mask active = s.live;
    for (int iteration = 0; iteration < kMostIterations && any(active); ++iteration) {
      const Real power = find_step(s, active);
      const Slope smooth = measure_step(s);
      const Real scale = kCalmAcceleration + largest(s, &DofState::acceleration);
      const Real negligible_length = kTolerance * scale / largest(s, &DofState::step);
      take_step(s, only(active, search_line(s, active, smooth, power, negligible_length / 10)));
      active &= negligible_length < 1;
    }
  }

 private:
  // A lane is done after a step that is this small beside its largest acceleration plus gravity.
  static constexpr float kTolerance = 1e-3F;
  static constexpr float kCalmAcceleration = 10;
  static constexpr int kMostIterations = 50;
  // A line search is done when the slope is this share of what it was.
  static constexpr float kSlopeShare = 0.15F;
  static constexpr int kMostTrials = 20;
  // Keeps the Hessian positive definite under float32's rounding of a stiff contact. It changes the
  // steps, and not the minimum that they lead to.
  static constexpr float kRegularization = 3e-7F;

  static HWY_INLINE Real largest(const State& s, Real DofState::*field) {
    Real result = 0;
    for (const DofState& dof : s.dofs) result = max(result, abs(dof.*field));
    return result;
  }

  // Everything was found for zero acceleration, so the warm start is a step from there.
  static void start(State& s) {
    for (int i = 1; i < s.node_count(); ++i) {
      descend(s, i, [](DofState& dof, const Spatial& /*motion*/) HWY_ATTR {
        const Real warm_start = dof.acceleration;
        dof.acceleration = 0;
        return warm_start;
      });
    }
    measure_step(s);
    take_step(s, 1);
  }

  // Returns how fast the cost falls along the step.
  HWY_NOINLINE Real find_step(State& s, Mask active) {
    for (DofState& dof : s.dofs) dof.force = dof.stiffness = 0;
    for (int i = 0; i < s.row_count; ++i) {
      const JointRow& row = s.rows[i];
      DofState& dof = s.dofs[row.dof];
      const Real wanted = row.weight * (row.target - dof.acceleration);
      const Real force = clamp(wanted, row.low, row.high);
      dof.force += force;
      dof.stiffness += only(equal(force, wanted), row.weight);
    }
    coupling_.add_loads(s);

    int contact = s.world_contact_count - 1;
    const auto add_loads = [&](int index, Articulated& subtree) HWY_ATTR {
      for (; contact >= 0 && s.contacts[contact].node == index; --contact) {
        add_response(s, s.contacts[contact], subtree);
      }
      const NodeState& node = s.nodes[index];
      if (node.is_coupled) subtree.wrench = subtree.wrench + node.load;
      subtree.wrench = subtree.wrench + node.surplus;
    };
    const auto joint_term = [](const DofState& dof) HWY_ATTR {
      return JointTerm{dof.armature + dof.stiffness, dof.surplus + dof.force};
    };
    Real power = eliminate(s, add_loads, joint_term, kRegularization);
    power = coupling_.correct(s, active, power);
    substitute(s);
    return power;
  }

  // Finds what the step does to nodes and contacts. Returns the slope of the cost of inertia.
  static HWY_NOINLINE Slope measure_step(State& s) {
    Slope slope{0, 0};
    for (int i = 1; i < s.node_count(); ++i) {
      NodeState& node = s.nodes[i];
      node.step_wrench = node.inertia * node.step;
      slope.first -= dot(node.surplus, node.step);
      slope.second += dot(node.step_wrench, node.step);
    }
    for (const DofState& dof : s.dofs) {
      slope.first -= dof.surplus * dof.step;
      slope.second += dof.armature * dof.step * dof.step;
    }
    for (int i = 0; i < s.contact_count; ++i) {
      Contact& contact = s.contacts[i];
      const Spatial motion = relative_motion(s, contact, &NodeState::step);
      for (int row = 0; row < contact.dimension; ++row) {
        contact.rate[row] = along_row(contact, row, motion);
      }
    }
    return slope;
  }

  static HWY_INLINE Slope find_slope(const State& s, const Slope& smooth, Real length) {
    Slope sum{smooth.first + length * smooth.second, smooth.second};
    for (int i = 0; i < s.row_count; ++i) {
      const JointRow& row = s.rows[i];
      const DofState& dof = s.dofs[row.dof];
      const Real wanted = row.weight * (row.target - dof.acceleration - length * dof.step);
      const Real force = clamp(wanted, row.low, row.high);
      sum.first -= force * dof.step;
      sum.second += only(equal(force, wanted), row.weight) * dof.step * dof.step;
    }
    for (int i = 0; i < s.contact_count; ++i) {
      const Contact& contact = s.contacts[i];
      const Slope slope =
          with_cone(s, contact, [&](auto cone) HWY_ATTR { return cone.slope(contact, length); });
      sum = {sum.first + slope.first, sum.second + slope.second};
    }
    return sum;
  }

  // The share of the step at which the cost is about least. The slope only rises along it, so
  // Newton's method looks for its zero, within what is known to hold that.
  static HWY_NOINLINE Real search_line(const State& s, Mask active, const Slope& smooth, Real power,
                                       Real precision) {
    constexpr float kLongest = 1e3F;
    Real low = 0;
    Real high = kLongest;
    Real length = 1;
    for (int trial = 0; trial < kMostTrials; ++trial) {
      const Slope slope = find_slope(s, smooth, length);
      active &= abs(slope.first) > kSlopeShare * power;
      if (!any(active)) break;
      low = select(slope.first < 0, length, low);
      high = select(slope.first < 0, high, length);
      const Real guess = length - slope.first / slope.second;
      const Real next = select((guess > low) & (guess < high), guess, 0.5F * (low + high));
      length = select(active, next, length);
      active &= high - low > precision;
    }
    return length;
  }

  static HWY_NOINLINE void take_step(State& s, Real length) {
    for (int i = 1; i < s.node_count(); ++i) {
      NodeState& node = s.nodes[i];
      node.surplus = node.surplus - length * node.step_wrench;
    }
    for (DofState& dof : s.dofs) {
      dof.acceleration += length * dof.step;
      dof.surplus -= length * dof.step * dof.armature;
    }
    for (int i = 0; i < s.contact_count; ++i) {
      Contact& contact = s.contacts[i];
      for (int row = 0; row < contact.dimension; ++row) {
        contact.residual[row] += length * contact.rate[row];
      }
    }
  }

  Coupling coupling_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
