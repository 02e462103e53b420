// The frame that a term's "frame" setting names; by default the base of its "entity".
#pragma once

#include "rotation.hpp"
#include "terms.hpp"

namespace tandem::tasks {

class Frame {
 public:
  explicit Frame(const Setup& setup);

  const double* position(const Env& env) const {
    return column_ < 0 ? env.qpos() + qpos_ : env.frames() + column_;
  }
  const double* quaternion(const Env& env) const { return position(env) + TANDEM_FRAME_QUATERNION; }

  // Both in the frame's own axes.
  Vector linear_velocity(const Env& env) const {
    return rotate_inverse(quaternion(env), column_ < 0
                                               ? env.qvel() + qvel_
                                               : position(env) + TANDEM_FRAME_LINEAR_VELOCITY);
  }
  Vector angular_velocity(const Env& env) const {
    if (column_ >= 0) {
      return rotate_inverse(quaternion(env), position(env) + TANDEM_FRAME_ANGULAR_VELOCITY);
    }
    const double* local = env.qvel() + qvel_ + 3;
    return {local[0], local[1], local[2]};
  }

 private:
  int column_ = -1, qpos_ = 0, qvel_ = 0;
};

// Whether that frame is its own mirror image in the default pose: it lies on the base's x-z plane,
// and its y axis is the base's.
bool frame_is_symmetric(const Setup& setup);

}  // namespace tandem::tasks
