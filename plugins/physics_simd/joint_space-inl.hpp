// A linear solver in joint space, for constraints that close kinematic loops.
//
// It forms H by the composite-rigid-body algorithm, adds the constraints' Hessians, and factorises
// it as L^T D L from the leaves to the roots. Entries that are zero in every lane are skipped.
#if defined(TANDEM_SIMD_JOINT_SPACE_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_JOINT_SPACE_
#undef TANDEM_SIMD_JOINT_SPACE_
#else
#define TANDEM_SIMD_JOINT_SPACE_
#endif

#include <numeric>
#include <span>

#include "aba-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class JointSpaceSystem {
 public:
  // Single free bodies come first, and so are eliminated last. An object that touches several
  // fingers then does not couple them with each other.
  explicit JointSpaceSystem(const Mechanism& mechanism)
      : size_(static_cast<int>(mechanism.dofs.size())),
        words_((size_ + 63) / 64),
        dof_at_(size_),
        row_of_(size_),
        tree_pattern_(static_cast<size_t>(size_) * words_),
        column_starts_(size_ + 1),
        matrix_(static_cast<size_t>(size_) * (size_ + 1) / 2),
        force_(size_),
        min_pivot_(size_),
        columns_of_link_(size_) {
    std::iota(dof_at_.begin(), dof_at_.end(), 0);
    std::stable_partition(dof_at_.begin(), dof_at_.end(), [&](int dof) {
      return mechanism.nodes[mechanism.dofs[dof].node].is_single_free_body;
    });
    for (int row = 0; row < size_; ++row) row_of_[dof_at_[row]] = row;
    for (int dof = 0; dof < size_; ++dof) {
      mechanism.for_each_dof_between(mechanism.dofs[dof].node, 0, [&](int above, bool /*first*/) {
        if (above < dof) set_bit(tree_pattern_, row_of_[dof], row_of_[above]);
      });
    }
  }

  // The pattern of non-zero entries: call begin_pattern, then couple, then end_pattern.
  void begin_pattern() { pattern_ = tree_pattern_; }

  // Elimination spreads the last row's entries over the whole block.
  void couple(std::span<const int> dofs) {
    int last = 0;
    for (const int dof : dofs) last = std::max(last, row_of_[dof]);
    for (const int dof : dofs) {
      if (row_of_[dof] < last) set_bit(pattern_, last, row_of_[dof]);
    }
  }

  // All the joints that support either of two nodes.
  void couple(const Mechanism& mechanism, int node, int other) {
    if (node == 0 || other == 0) return;
    const auto [low, high] = std::minmax(row_of_[mechanism.nodes[node].end_dof - 1],
                                         row_of_[mechanism.nodes[other].end_dof - 1]);
    set_bit(pattern_, high, low);
    for (int word = 0; word < words_; ++word) {
      pattern_[high * words_ + word] |= tree_pattern_[low * words_ + word];
    }
  }

  // Eliminating a row adds its other entries to the row of its last entry.
  void end_pattern() {
    columns_.clear();
    for (int row = size_ - 1; row >= 0; --row) {
      const uint64_t* bits = &pattern_[static_cast<size_t>(row) * words_];
      const size_t first = columns_.size();
      for (int word = 0; word < words_; ++word) {
        for (uint64_t remaining = bits[word]; remaining != 0; remaining &= remaining - 1) {
          columns_.push_back(64 * word + std::countr_zero(remaining));
        }
      }
      column_starts_[size_ - row] = columns_.size();
      for (size_t i = first; i + 1 < columns_.size(); ++i) {
        set_bit(pattern_, columns_.back(), columns_[i]);
      }
    }
  }

  // Sets H and f to those that aba_backward would solve with the same arguments.
  template <class AddNodeTerms, class JointTermOf>
  HWY_INLINE void assemble(State& s, AddNodeTerms add_node_terms, JointTermOf joint_term,
                           float regularization = 0) {
    const Mechanism& mechanism = s.mechanism;
    for (int i = s.node_count() - 1; i > 0; --i) {
      const Node& node = mechanism.nodes[i];
      ArticulatedBody& subtree = s.accumulators[node.accumulator];
      if (node.is_leaf) subtree = {{{0, 0, 0, 0, 0, 0}, {}, {0, 0, 0, 0, 0, 0}}, {}};
      add_node_terms(i, subtree);
      subtree.inertia = subtree.inertia + s.nodes[i].inertia;
      for (int d = node.first_dof; d < node.end_dof; ++d) {
        assemble_row(s, d, subtree, joint_term(s.dofs[d]), regularization);
      }
      add_to_parent(s, i, subtree.inertia, subtree.wrench);
    }
  }

  // H += J^T hessian J and f += J^T force, for a coordinate's J.
  void add_coordinate(const State& s, int index, Real hessian, Real force) {
    const std::vector<int>& dofs = s.mechanism.coordinates[index].dofs;
    const std::vector<Real>& jacobian = s.coordinates[index].jacobian;
    for (size_t i = 0; i < dofs.size(); ++i) {
      const int row = row_of_[dofs[i]];
      force_[row] += jacobian[i] * force;
      const Real weighted = hessian * jacobian[i];
      for (size_t k = 0; k < dofs.size(); ++k) {
        if (row_of_[dofs[k]] <= row) entries(row)[row_of_[dofs[k]]] += weighted * jacobian[k];
      }
    }
  }

  // The same for the motion of a point of one node relative to a point of another. Joints that move
  // both cancel if the points coincide.
  HWY_NOINLINE HWY_FLATTEN void add_link(const State& s, const Contact& link, const Vec3& point,
                                         const Vec3& other_point, const ArticulatedBody& response) {
    int count = 0;
    const int common = s.mechanism.for_each_dof_between(
        link.node, link.other, [&](int dof, bool moves_node) HWY_ATTR {
          columns_of_link_[count++] = {moves_node
                                           ? dof_motion(s, dof, link.node, point)
                                           : -1 * dof_motion(s, dof, link.other, other_point),
                                       row_of_[dof]};
        });
    if (link.condim == Contact::kWeld) {
      s.mechanism.for_each_dof_between(common, 0, [&](int dof, bool /*first*/) HWY_ATTR {
        columns_of_link_[count++] = {
            dof_motion(s, dof, link.node, point) - dof_motion(s, dof, link.other, other_point),
            row_of_[dof]};
      });
    }
    for (int i = 0; i < count; ++i) {
      const auto& [motion, row] = columns_of_link_[i];
      force_[row] += dot(motion, response.wrench);
      const Spatial wrench = response.inertia * motion;
      for (int k = i; k < count; ++k) {
        const auto [low, high] = std::minmax(row, columns_of_link_[k].row);
        entries(high)[low] += dot(wrench, columns_of_link_[k].motion);
      }
    }
  }

  // Sets the steps of the joints and nodes to H^-1 f. Returns f^T H^-1 f.
  HWY_NOINLINE Real solve(State& s) {
    // Rounding must not leave a pivot that is negative, or all noise.
    constexpr float kMinPivotShare = 5e-7F;
    for (int row = 0; row < size_; ++row) {
      min_pivot_[row] = max(kMinPivotShare * abs(entries(row)[row]), kTiny);
    }
    Real decrement = 0;
    for (int row = size_ - 1; row >= 0;) {
      int count = 1;
      while (count < 4 && shares_columns(row - count + 1)) ++count;
      if (count == 1) eliminate<1>(row, decrement);
      if (count == 2) eliminate<2>(row, decrement);
      if (count == 3) eliminate<3>(row, decrement);
      if (count == 4) eliminate<4>(row, decrement);
      row -= count;
    }
    for (int row = 0; row < size_; ++row) {
      Real step = force_[row];
      const Real* factors = entries(row);
      for (const int column : columns(row)) {
        step = subtract_product(step, factors[column], force_[column]);
      }
      s.dofs[dof_at_[row]].step = force_[row] = step;
    }
    for (int i = 1; i < s.node_count(); ++i) {
      propagate_step(
          s, i, [](const DofState& dof, const Spatial& /*motion*/) HWY_ATTR { return dof.step; });
    }
    return decrement;
  }

 private:
  struct JacobianColumn {
    Spatial motion;
    int row;
  };

  void set_bit(std::vector<uint64_t>& pattern, int row, int column) const {
    pattern[static_cast<size_t>(row) * words_ + column / 64] |= uint64_t{1} << column % 64;
  }
  // The columns of a row's entries left of the diagonal, in rising order.
  std::span<const int> columns(int row) const {
    return {columns_.data() + column_starts_[size_ - row - 1],
            columns_.data() + column_starts_[size_ - row]};
  }
  HWY_INLINE Real* entries(ptrdiff_t row) { return &matrix_[row * (row + 1) / 2]; }

  // Whether a row's columns are the row before it and that row's columns, as along a chain.
  bool shares_columns(int row) const {
    const std::span<const int> own = columns(row);
    return !own.empty() && own.back() == row - 1 && own.size() == columns(row - 1).size() + 1;
  }

  // Eliminates kCount rows that share their columns, from `last` down. Each entry below them is
  // then loaded and stored once. It takes the same updates in the same order as it would row by
  // row.
  template <int kCount>
  HWY_INLINE void eliminate(int last, Real& decrement) {
    const std::span<const int> shared = columns(last - kCount + 1);
    Real* rows[kCount];
    Real inverse_pivots[kCount], forces[kCount];
    TANDEM_UNROLL
    for (int k = 0; k < kCount; ++k) {
      const int row = last - k;
      Real* values = rows[k] = entries(row);
      const Real inverse_pivot = inverse_pivots[k] = 1 / max(values[row], min_pivot_[row]);
      const Real force = forces[k] = force_[row];
      for (int other = row - 1; other > last - kCount; --other) {
        const Real factor = inverse_pivot * values[other];
        Real* other_row = entries(other);
        for (const int column : columns(other)) {
          other_row[column] = subtract_product(other_row[column], factor, values[column]);
        }
        other_row[other] = subtract_product(other_row[other], factor, values[other]);
        force_[other] = subtract_product(force_[other], factor, force);
        values[other] = factor;
      }
      force_[row] = inverse_pivot * force;
      decrement = subtract_product(decrement, -force, force_[row]);
    }
    for (size_t i = shared.size(); i-- > 0;) {
      const int other = shared[i];
      Real factors[kCount];
      TANDEM_UNROLL
      for (int k = 0; k < kCount; ++k) factors[k] = inverse_pivots[k] * rows[k][other];
      Real* other_row = entries(other);
      for (const int column : shared.first(i + 1)) {
        Real value = other_row[column];
        TANDEM_UNROLL
        for (int k = 0; k < kCount; ++k)
          value = subtract_product(value, factors[k], rows[k][column]);
        other_row[column] = value;
      }
      TANDEM_UNROLL
      for (int k = 0; k < kCount; ++k) {
        force_[other] = subtract_product(force_[other], factors[k], forces[k]);
        rows[k][other] = factors[k];
      }
    }
  }

  HWY_NOINLINE void assemble_row(const State& s, int dof, const ArticulatedBody& subtree,
                                 const JointTerm& term, float regularization) {
    const Mechanism& mechanism = s.mechanism;
    const int row = row_of_[dof];
    Real* values = entries(row);
    for (const int column : columns(row)) values[column] = 0;
    const bool is_revolute = mechanism.dofs[dof].is_revolute;
    const Vec3& axis = s.dofs[dof].axis;
    Spatial wrench =
        is_revolute ? mul_angular(subtree.inertia, axis) : mul_linear(subtree.inertia, axis);
    const SymMat3& block = is_revolute ? subtree.inertia.angular : subtree.inertia.linear;
    values[row] = project_on_axis(wrench, is_revolute, axis) + term.inertia +
                  regularization * (block.xx + block.yy + block.zz);
    force_[row] = project_on_axis(subtree.wrench, is_revolute, axis) + term.force;
    for (int node = mechanism.dofs[dof].node, end = dof; node != 0;) {
      for (int d = mechanism.nodes[node].first_dof; d < end; ++d) {
        values[row_of_[d]] = project_on_axis(wrench, mechanism.dofs[d].is_revolute, s.dofs[d].axis);
      }
      wrench = wrench_at_origin(s.nodes[node].offset, wrench);
      node = mechanism.nodes[node].parent;
      end = mechanism.nodes[node].end_dof;
    }
  }

  int size_, words_;
  std::vector<int> dof_at_, row_of_;
  std::vector<uint64_t> tree_pattern_, pattern_;  // a bit for each entry left of the diagonal
  std::vector<int> columns_;                      // of the last row first
  std::vector<size_t> column_starts_;
  std::vector<Real> matrix_;  // the lower triangle, by rows
  std::vector<Real> force_, min_pivot_;
  std::vector<JacobianColumn> columns_of_link_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
