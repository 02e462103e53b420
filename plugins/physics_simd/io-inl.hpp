// Copies between SIMD lanes and the host's arrays, which have a row of doubles for each
// environment.
#if defined(TANDEM_SIMD_IO_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_IO_
#undef TANDEM_SIMD_IO_
#else
#define TANDEM_SIMD_IO_
#endif

#include <bit>

#include "cones-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The host's rows for the lanes of a block whose bits are set in `lanes`.
class BlockRows {
 public:
  BlockRows(TandemRows rows, int first_env, uint32_t lanes)
      : first_(rows.data + ptrdiff_t{first_env} * rows.width), width_(rows.width), lanes_(lanes) {}

  double* row(ptrdiff_t lane) const { return first_ + lane * width_; }

  HWY_INLINE Real read(ptrdiff_t column) const {
    std::array<float, kLanes> values{};
    for (uint32_t remaining = lanes_; remaining != 0; remaining &= remaining - 1) {
      const int lane = std::countr_zero(remaining);
      values[lane] = static_cast<float>(row(lane)[column]);
    }
    return load(values.data());
  }
  HWY_INLINE Vec3 read_vector(ptrdiff_t column) const {
    return {read(column), read(column + 1), read(column + 2)};
  }

  HWY_INLINE void write(ptrdiff_t column, Real value) const {
    const std::array<float, kLanes> values = unpack(value);
    for (uint32_t remaining = lanes_; remaining != 0; remaining &= remaining - 1) {
      const int lane = std::countr_zero(remaining);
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
  for (ptrdiff_t i = 0; i < std::ssize(s.applied_wrenches); ++i) {
    const ptrdiff_t column = TANDEM_WRENCH_WIDTH * i;
    s.applied_wrenches[i] = {wrenches.read_vector(column + 3), wrenches.read_vector(column)};
  }
}

inline void read_motors(State& s, const BlockRows& rows) {
  for (ptrdiff_t i = 0; i < std::ssize(s.motors); ++i) {
    const ptrdiff_t column = TANDEM_MOTOR_WIDTH * i;
    s.motors[i] = {rows.read(column + TANDEM_MOTOR_STRENGTH),
                   rows.read(column + TANDEM_MOTOR_DELAY),
                   rows.read(column + TANDEM_MOTOR_PREVIOUS_CTRL), s.ctrl[i]};
  }
}

inline void write_frames(const State& s, const BlockRows& rows) {
  ptrdiff_t column = 0;
  for (const FramePose& frame : s.mechanism.frames) {
    const NodeState& node = s.nodes[frame.frame];
    const Vec3 offset = node.rotation * broadcast(frame.position);
    const Quaternion orientation = node.orientation * broadcast(frame.quaternion);
    const Spatial velocity = motion_at_point(offset, node.velocity);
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
  for (uint32_t remaining = to_bits(s.live); remaining != 0; remaining &= remaining - 1) {
    std::fill_n(rows.row(std::countr_zero(remaining)), width, 0.0);
  }
  for (int i = 0; i < s.contact_count && s.contacts[i].condim != Contact::kWeld; ++i) {
    const Contact& contact = s.contacts[i];
    Vec3 force = visit_cone(s, contact, [&](auto cone) HWY_ATTR {
      return jacobian_transpose_times(contact, cone.evaluate(contact).force).linear;
    });
    if (!s.noslip_forces.empty()) force = force + s.noslip_forces[i];
    const std::array components{unpack(force.x), unpack(force.y), unpack(force.z)};
    const std::array<float, kLanes> pairs = unpack(contact.pair);
    for (uint32_t remaining = to_bits(s.live & (contact.weight > 0)); remaining != 0;
         remaining &= remaining - 1) {
      const int lane = std::countr_zero(remaining);
      for (const ContactSensor sensor : s.mechanism.pairs[static_cast<int>(pairs[lane])].sensors) {
        double* out = rows.row(lane) + ptrdiff_t{TANDEM_CONTACT_WIDTH} * sensor.index;
        out[TANDEM_CONTACT_COUNT] += 1;
        for (int k = 0; k < 3; ++k) {
          out[TANDEM_CONTACT_FORCE + k] += sensor.sign * components[k][lane];
        }
      }
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
