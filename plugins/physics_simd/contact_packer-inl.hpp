// Packs contacts into as few slots as the lane with the most contacts needs.
#if defined(TANDEM_SIMD_CONTACT_PACKER_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONTACT_PACKER_
#undef TANDEM_SIMD_CONTACT_PACKER_
#else
#define TANDEM_SIMD_CONTACT_PACKER_
#endif

#include "constraints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Collects the contacts of one PairGroup. A lane's nth contact goes into the group's nth slot, so
// the order of summation does not depend on the other lanes.
class ContactPacker {
 public:
  HWY_INLINE ContactPacker(State& s, const PairGroup& group)
      : s_(s), group_(group), first_slot_(s.contact_count), counts_(0) {}

  HWY_NOINLINE void add(int pair, Mask lanes, const ContactGeometry& geometry) {
    Contact candidate;
    candidate.node = group_.node;
    candidate.other = group_.other;
    candidate.condim = group_.condim;
    candidate.pair = static_cast<float>(pair);
    candidate.mu = 0;
    make_contact(s_, s_.mechanism.pairs[pair], geometry, candidate);

    const Real lane_slot = counts_;
    counts_ += zero_unless(lanes, 1);
    for (int slot = 0; any(lanes); ++slot) {
      const Mask in_slot = lanes & equal(lane_slot, static_cast<float>(slot));
      if (!any(in_slot)) continue;
      lanes &= !in_slot;
      if (first_slot_ + slot < s_.contact_count) {
        Contact& contact = s_.contacts[first_slot_ + slot];
        blend(in_slot, candidate, contact, contact);
      } else {
        blend(in_slot, candidate, kEmpty,
              s_.open_contact(group_.node, group_.other, group_.condim));
      }
    }
  }

  int node() const { return group_.node; }

 private:
  static inline const Contact kEmpty{};

  static HWY_INLINE void blend(Mask m, const Contact& if_true, const Contact& if_false,
                               Contact& result) {
    result.pair = select(m, if_true.pair, if_false.pair);
    result.point = select(m, if_true.point, if_false.point);
    if (if_true.other != 0) {
      result.other_point = select(m, if_true.other_point, if_false.other_point);
    }
    result.weight = select(m, if_true.weight, if_false.weight);
    result.mu = select(m, if_true.mu, if_false.mu);
    for (int i = 0; i < if_true.condim; ++i) {
      result.jacobian[i] = select(m, if_true.jacobian[i], if_false.jacobian[i]);
      result.residual[i] = select(m, if_true.residual[i], if_false.residual[i]);
    }
  }

  State& s_;
  const PairGroup& group_;
  int first_slot_;
  Real counts_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
