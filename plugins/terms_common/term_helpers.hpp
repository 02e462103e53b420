// What every built-in term uses.
#pragma once

#include <cmath>

#include "tandem/sdk/term.hpp"

namespace tandem::tasks {

using sdk::Bounds;
using sdk::Env;
using sdk::for_each_env;
using sdk::kRequired;
using sdk::Mirror;
using sdk::Numbers;
using sdk::scalar_term;
using sdk::Setup;
using sdk::Term;
using sdk::vector_term;

// The sum over i < count of part(env, i), times `factor`.
template <class Part>
Term sum_of(int count, Part part, double factor = 1) {
  return scalar_term([=](const Env& env) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += part(env, i);
    return sum * factor;
  });
}

// The lowest and highest position of the robot's i-th joint.
inline Bounds joint_limits(const TandemModelInfo& model, const TandemRobot& robot, int i) {
  const double* range = model.joint_range + ptrdiff_t{2} * robot.joints[i];
  return {range[0], range[1]};
}

// The nearest whole number of control steps.
inline int steps_in(const Setup& setup, double seconds) {
  return static_cast<int>(std::lround(seconds / setup.robot().control_dt));
}

// The upper limit of a duration in a setting, which keeps step counts within an int.
inline constexpr double kMaxSeconds = 1e4;

}  // namespace tandem::tasks
