// Between lanes and the host's arrays, which have a row of doubles for each environment.
#if defined(TANDEM_SIMD_ROWS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_ROWS_
#undef TANDEM_SIMD_ROWS_
#else
#define TANDEM_SIMD_ROWS_
#endif

#include <bit>

#include "cones-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The rows of some of a block's environments.
class BlockRows {
 public:
  BlockRows(TandemRows rows, int first_env, uint32_t lanes)
      : first_(rows.data + ptrdiff_t{first_env} * rows.width), width_(rows.width), lanes_(lanes) {}

  double* row(ptrdiff_t lane) const { return first_ + lane * width_; }

  HWY_INLINE Real read(ptrdiff_t column) const {
    std::array<float, kLanes> values{};
    for (uint32_t left = lanes_; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      values[lane] = static_cast<float>(row(lane)[column]);
    }
    return load(values.data());
  }
  HWY_INLINE Vec3 read_vector(ptrdiff_t column) const {
    return {read(column), read(column + 1), read(column + 2)};
  }

  HWY_INLINE void write(ptrdiff_t column, Real value) const {
    const std::array<float, kLanes> values = unpack(value);
    for (uint32_t left = lanes_; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      row(lane)[column] = values[lane];
    }
  }
  HWY_INLINE void write(ptrdiff_t column, const Vec3& value) const {
    write(column, value.x);
    write(column + 1, value.y);
    write(column + 2, value.z);
  }

 private:
  double* first_;
  ptrdiff_t width_;
  uint32_t lanes_;
};

inline void read_inputs(State& s, const BlockRows& ctrl, const BlockRows& wrenches) {
  for (ptrdiff_t i = 0; i < std::ssize(s.ctrl); ++i) s.ctrl[i] = ctrl.read(i);
  for (ptrdiff_t i = 0; i < std::ssize(s.pushes); ++i) {
    const ptrdiff_t column = TANDEM_WRENCH_WIDTH * i;
    s.pushes[i] = {wrenches.read_vector(column + 3), wrenches.read_vector(column)};
  }
}

inline void write_frames(const State& s, const BlockRows& rows) {
  ptrdiff_t column = 0;
  for (const FrameMount& frame : s.mechanism.frames) {
    const NodeState& node = s.nodes[frame.node];
    const Vec3 offset = node.axes * spread(frame.position);
    const Quaternion orientation = node.orientation * spread(frame.quaternion);
    const Spatial velocity = motion_at(offset, node.velocity);
    rows.write(column + TANDEM_FRAME_POSITION, node.origin + offset);
    rows.write(column + TANDEM_FRAME_QUATERNION, orientation.w);
    rows.write(column + TANDEM_FRAME_QUATERNION + 1, orientation.v);
    rows.write(column + TANDEM_FRAME_LINEAR_VELOCITY, velocity.linear);
    rows.write(column + TANDEM_FRAME_ANGULAR_VELOCITY, velocity.angular);
    column += TANDEM_FRAME_WIDTH;
  }
}

inline void write_contacts(const State& s, const BlockRows& rows, int width) {
  if (width == 0) return;
  for (uint32_t left = to_bits(s.live); left != 0; left &= left - 1) {
    std::fill_n(rows.row(std::countr_zero(left)), width, 0.0);
  }
  for (int i = 0; i < s.contact_count; ++i) {
    const Contact& contact = s.contacts[i];
    const Vec3 force = with_cone(s, contact, [&](auto cone) HWY_ATTR {
      return combine_rows(contact, cone.respond(contact).force).linear;
    });
    const std::array components{unpack(force.x), unpack(force.y), unpack(force.z)};
    const std::array<float, kLanes> pairs = unpack(contact.pair);
    for (uint32_t left = to_bits(s.live & (contact.weight > 0)); left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      for (const Reading reading : s.mechanism.pairs[static_cast<int>(pairs[lane])].readings) {
        double* out = rows.row(lane) + ptrdiff_t{TANDEM_CONTACT_WIDTH} * reading.index;
        out[TANDEM_CONTACT_COUNT] += 1;
        for (int k = 0; k < 3; ++k) {
          out[TANDEM_CONTACT_FORCE + k] += reading.sign * components[k][lane];
        }
      }
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
