// MuJoCo's noslip: after the solver, sweeps of projected Gauss-Seidel change the friction forces
// alone, so that their residuals J a - aref vanish. Normal forces stay.
//
// ABA factorises M, so that J M^-1 J^T = G D^-1 G^T. A row of G is the backward pass of a row of J,
// and has entries only for the joints that support it.
#if defined(TANDEM_SIMD_NOSLIP_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_NOSLIP_
#undef TANDEM_SIMD_NOSLIP_
#else
#define TANDEM_SIMD_NOSLIP_
#endif

#include <numeric>
#include <span>

#include "aba-inl.hpp"
#include "cones-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Noslip {
 public:
  void apply(State& s) {
    rows_.clear();
    entries_.clear();
    blocks_.clear();
    matrices_.clear();
    s.noslip_forces.assign(s.contact_count, {0, 0, 0});
    aba_backward(
        s, [](int /*node*/, ArticulatedBody& /*subtree*/) {},
        [](const DofState& dof) HWY_ATTR {
          return JointTerm{dof.armature, 0};
        });
    add_friction_losses(s);
    add_contacts(s);

    // Each partial_step accumulates D^-1 G^T times the changes of force.
    for (int sweep = 0; sweep < s.mechanism.noslip_iterations; ++sweep) {
      for (const Block& block : blocks_) relax(s, block);
    }
    aba_forward(s);
    for (DofState& dof : s.dofs) dof.acceleration += dof.step;
    for (const Row& row : rows_) {
      if (row.contact < 0 || row.direction >= 3) continue;
      s.noslip_forces[row.contact] =
          s.noslip_forces[row.contact] +
          (row.force - row.initial_force) * s.contacts[row.contact].jacobian[row.direction];
    }
  }

 private:
  static constexpr int kMaxBlockSize = 5;
  using BlockVector = std::array<Real, kMaxBlockSize>;

  struct Entry {
    Real value;
    int dof;
  };
  struct Row {
    Real residual, initial_force, force;
    size_t first_entry, end_entry;
    int contact, direction;  // -1 for friction loss
  };
  // Rows whose forces together stay within a ball.
  struct Block {
    Real radius;
    size_t first_row, matrix;  // its part of J M^-1 J^T
    int size;
  };

  void add_friction_losses(State& s) {
    const auto add = [&](const ScalarConstraint& constraint, Real acceleration) HWY_ATTR {
      add_row(s, acceleration - constraint.aref, constraint.at(acceleration).force, -1, -1);
      add_block(s, 1, constraint.max_force);
    };
    const auto add_joint_force = [&](int dof, Real force) HWY_ATTR {
      mark_branch(s, s.mechanism.dofs[dof].node);
      s.joint_scratch[dof] = force;
    };
    for (int i = 0; i < s.joint_constraint_count; ++i) {
      const ScalarConstraint& constraint = s.joint_constraints[i];
      if (!constraint.is_friction) continue;
      add_joint_force(constraint.index, 1);
      add(constraint, s.dofs[constraint.index].acceleration);
    }
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      if (!constraint.is_friction) continue;
      const CoordinateState& tendon = s.coordinates[constraint.index];
      const std::vector<int>& dofs = s.mechanism.coordinates[constraint.index].dofs;
      for (size_t i = 0; i < dofs.size(); ++i) add_joint_force(dofs[i], tendon.jacobian[i]);
      add(constraint, tendon.acceleration);
    }
  }

  // A few sweeps depend on the order, so this is MuJoCo's: by the first body, then the second.
  void add_contacts(State& s) {
    order_.resize(s.contact_count);
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](int a, int b) {
      return std::pair(s.contacts[a].other, a) < std::pair(s.contacts[b].other, b);
    });
    for (const int index : order_) {
      const Contact& contact = s.contacts[index];
      std::array<Real, 6> forces{};
      visit_cone(s, contact, [&](auto cone) HWY_ATTR {
        std::copy_n(cone.evaluate(contact).force, cone.kSize, forces.begin());
      });
      for (int i = 1; i < contact.condim; ++i) {
        const Spatial wrench = add_along_axis({}, i >= 3, contact.jacobian[i], 1);
        mark_branch(s, contact.node);
        mark_branch(s, contact.other);
        s.nodes[contact.node].step_wrench = wrench_at_origin(contact.point, wrench);
        s.nodes[contact.other].step_wrench = wrench_at_origin(contact.other_point, -1 * wrench);
        add_row(s, contact.residual[i], forces[i], index, i);
        if (s.mechanism.has_elliptic_cones) continue;
        // Two opposite edges of a pyramid keep the sum of their forces.
        add_block(s, 1,
                  -contact.weight * (min(contact.residual[0] + contact.residual[i], 0) +
                                     min(contact.residual[0] - contact.residual[i], 0)));
      }
      if (s.mechanism.has_elliptic_cones && contact.condim > 1) {
        add_block(s, contact.condim - 1, contact.mu * forces[0]);
      }
    }
  }

  // Adds a node and its ancestors to the next row's, with no force on them yet.
  void mark_branch(State& s, int node) {
    for (; node != 0; node = s.mechanism.nodes[node].parent) {
      const auto place = std::lower_bound(nodes_.begin(), nodes_.end(), node, std::greater());
      if (place != nodes_.end() && *place == node) return;
      nodes_.insert(place, node);
      s.nodes[node].step_wrench = Spatial{};
      const Node& model = s.mechanism.nodes[node];
      for (int d = model.first_dof; d < model.end_dof; ++d) s.joint_scratch[d] = 0;
    }
  }

  // The row of J is in the marked nodes' step_wrench, and their joints' joint_scratch.
  void add_row(State& s, Real residual, Real force, int contact, int direction) {
    const size_t first = entries_.size();
    for (const int index : nodes_) {
      const Node& node = s.mechanism.nodes[index];
      Spatial wrench = s.nodes[index].step_wrench;
      for (int d = node.end_dof - 1; d >= node.first_dof; --d) {
        const Real value = s.joint_scratch[d] +
                           project_on_axis(wrench, s.mechanism.dofs[d].is_revolute, s.dofs[d].axis);
        entries_.push_back({value, d});
        wrench = wrench + value * s.dofs[d].aba_gain;
      }
      Spatial& parent = s.nodes[node.parent].step_wrench;
      parent = parent + wrench_at_origin(s.nodes[index].offset, wrench);
    }
    nodes_.clear();
    rows_.push_back({residual, force, force, first, entries_.size(), contact, direction});
  }

  // Of the last `size` rows, which have entries for the same joints.
  void add_block(const State& s, int size, Real radius) {
    blocks_.push_back({radius, rows_.size() - size, matrices_.size(), size});
    for (const Row& a : std::span(rows_).last(size)) {
      for (const Row& b : std::span(rows_).last(size)) {
        Real sum = 0;
        for (size_t i = a.first_entry, k = b.first_entry; i < a.end_entry; ++i, ++k) {
          sum += entries_[i].value * entries_[k].value * s.dofs[entries_[i].dof].inverse_pivot;
        }
        matrices_.push_back(sum);
      }
    }
  }

  void relax(State& s, const Block& block) {
    const Real* matrix = &matrices_[block.matrix];
    Row* rows = &rows_[block.first_row];
    BlockVector residuals{};
    BlockVector forces{};
    for (int i = 0; i < block.size; ++i) {
      Real residual = rows[i].residual;
      for (size_t k = rows[i].first_entry; k < rows[i].end_entry; ++k) {
        residual += entries_[k].value * s.dofs[entries_[k].dof].partial_step;
      }
      residuals[i] = residual;
      forces[i] = rows[i].force;
    }
    if (block.size == 1) {
      forces[0] =
          clamp(forces[0] - residuals[0] / max(*matrix, kTiny), -block.radius, block.radius);
    }
    if (block.size == 2) minimise_in_ball<2>(matrix, residuals, block.radius, forces);
    if (block.size == 3) minimise_in_ball<3>(matrix, residuals, block.radius, forces);
    if (block.size == 5) minimise_in_ball<5>(matrix, residuals, block.radius, forces);
    for (int i = 0; i < block.size; ++i) {
      const Real change = forces[i] - rows[i].force;
      rows[i].force = forces[i];
      for (size_t k = rows[i].first_entry; k < rows[i].end_entry; ++k) {
        DofState& dof = s.dofs[entries_[k].dof];
        dof.partial_step += dof.inverse_pivot * entries_[k].value * change;
      }
    }
  }

  // Solves (A + lambda I) f = A f_old - residual for the least lambda >= 0 that puts f in the ball,
  // by Newton's method on 1 / |f| (More and Sorensen).
  template <int kSize>
  static HWY_NOINLINE void minimise_in_ball(const Real* matrix, const BlockVector& residuals,
                                            Real radius, BlockVector& forces) {
    constexpr int kMaxIterations = 10;
    constexpr float kRegularization = 1e-6F, kTolerance = 1e-3F;
    Real lambda = kTiny;
    for (int i = 0; i < kSize; ++i) lambda += kRegularization * matrix[i * kSize + i];
    Real target[kSize];
    for (int i = 0; i < kSize; ++i) {
      target[i] = lambda * forces[i] - residuals[i];
      for (int k = 0; k < kSize; ++k) target[i] += matrix[i * kSize + k] * forces[k];
    }
    for (int iteration = 0;; ++iteration) {
      // The inverse, by Gauss-Jordan elimination.
      Real inverse[kSize][kSize];
      TANDEM_UNROLL
      for (int i = 0; i < kSize; ++i) {
        TANDEM_UNROLL
        for (int k = 0; k < kSize; ++k)
          inverse[i][k] = matrix[i * kSize + k] + (i == k ? lambda : 0);
      }
      TANDEM_UNROLL
      for (int p = 0; p < kSize; ++p) {
        const Real scale = 1 / max(inverse[p][p], lambda);
        inverse[p][p] = 1;
        TANDEM_UNROLL
        for (int k = 0; k < kSize; ++k) inverse[p][k] = scale * inverse[p][k];
        TANDEM_UNROLL
        for (int i = 0; i < kSize; ++i) {
          if (i == p) continue;
          const Real factor = inverse[i][p];
          inverse[i][p] = 0;
          TANDEM_UNROLL
          for (int k = 0; k < kSize; ++k) inverse[i][k] -= factor * inverse[p][k];
        }
      }
      Real solution[kSize];
      TANDEM_UNROLL
      for (int i = 0; i < kSize; ++i) solution[i] = dot_product(inverse[i], target);
      Real curvature = 0;
      TANDEM_UNROLL
      for (int i = 0; i < kSize; ++i) curvature += solution[i] * dot_product(inverse[i], solution);
      const Real squared = dot_product(solution, solution);
      const Real excess = sqrt(squared) / max(radius, kTiny);
      const Mask is_outside = (radius > kTiny) & (excess > 1 + kTolerance);
      if (!any(is_outside) || iteration == kMaxIterations) {
        const Real scale = zero_unless(radius > kTiny, 1 / max(excess, 1));
        for (int i = 0; i < kSize; ++i) forces[i] = scale * solution[i];
        return;
      }
      lambda += zero_unless(is_outside, squared / max(curvature, kTiny) * (excess - 1));
    }
  }

  template <int kSize>
  static HWY_INLINE Real dot_product(const Real (&a)[kSize], const Real (&b)[kSize]) {
    Real sum = a[0] * b[0];
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) sum += a[i] * b[i];
    return sum;
  }

  std::vector<Entry> entries_;  // of G
  std::vector<Row> rows_;
  std::vector<Block> blocks_;
  std::vector<Real> matrices_;
  std::vector<int> nodes_;  // of the next row, children first
  std::vector<int> order_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
