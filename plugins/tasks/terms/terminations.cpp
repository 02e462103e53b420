// Terms that end an episode as a failure.
#include "frame.hpp"
#include "ground.hpp"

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
  const Ground ground(setup);
  return scalar_term(
      [=](const Env& env) { return ground.clearance(frame.position(env)) < height; });
}

}  // namespace

Makers terminations() { return {{"tilt", tilt}, {"low_base", low_base}}; }

}  // namespace tandem::tasks
