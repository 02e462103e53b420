// Terms that end an episode as a failure.
#include "frame.hpp"

namespace tandem::tasks {
namespace {

Term tilt(const Setup& setup) {
  const Frame frame(setup);
  const double least =
      std::cos(setup.number("degrees", kRequired, {0, 180}) * std::numbers::pi / 180);
  return scalar_term([=](const Env& env) { return uprightness(frame.quaternion(env)) <= least; });
}

Term low_base(const Setup& setup) {
  const Frame frame(setup);
  const double height = setup.number("height", kRequired);
  return scalar_term([=](const Env& env) { return frame.position(env)[2] < height; });
}

}  // namespace

Makers terminations() { return {{"tilt", tilt}, {"low_base", low_base}}; }

}  // namespace tandem::tasks
