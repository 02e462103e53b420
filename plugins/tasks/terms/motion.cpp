// Terms that read the command "motion".
#include <algorithm>

#include "motion_columns.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

// exp(-error^2 / spread^2).
Term track_motion(const Setup& setup) {
  // In the order of MotionColumn, but for the last.
  const sdk::Texts parts{
      "anchor_position",      "anchor_orientation",    "body_position",  "body_orientation",
      "body_linear_velocity", "body_angular_velocity", "joint_position", "height"};
  const std::string part = setup.text("part", kRequired, parts);
  const bool is_height = part == parts.back();
  const ptrdiff_t column =
      motion_command(setup).column +
      (is_height ? ptrdiff_t{kHeightError}
                 : std::find(parts.begin(), parts.end(), part) - parts.begin());
  const double sigma = setup.number("spread", kRequired, sdk::kPositive);
  return scalar_term([=](const Env& env) {
    const double error = env.commands()[column];
    return std::exp(-(is_height ? error * error : error) / (sigma * sigma));
  });
}

template <MotionColumn kColumn>
Term motion_value(const Setup& setup) {
  const int column = motion_command(setup).column + kColumn;
  return scalar_term([=](const Env& env) { return env.commands()[column]; });
}

Term motion_lost(const Setup& setup) {
  const int first = motion_command(setup).column;
  const double height = setup.number("height", 0.25, sdk::kPositive);
  const double tilt = setup.number("tilt", 0.8, sdk::kPositive);
  return scalar_term([=](const Env& env) {
    return env.commands()[first + kHeightError] > height ||
           env.commands()[first + kTiltError] > tilt;
  });
}

Term command_columns(int first, int width) {
  return vector_term(width, [first](const Env& env, int i) { return env.commands()[first + i]; });
}

Term motion_reference(const Setup& setup) {
  return command_columns(motion_command(setup).column + kAnchorPose,
                         kPoseWidth + 2 * setup.robot().joint_count);
}

Term motion_bodies(const Setup& setup) {
  const Setup::Command command = motion_command(setup);
  const int first_body = kJoints + 2 * setup.robot().joint_count;
  return command_columns(command.column + first_body,
                         (command.width - first_body) / kPoseWidth * kPoseWidth);
}

}  // namespace

MakersByKind motion_terms() {
  return {
      {"observation", {{"motion_reference", motion_reference}, {"motion_bodies", motion_bodies}}},
      {"reward", {{"track_motion", track_motion}, {"body_error", motion_value<kBodyDistance>}}},
      {"termination", {{"motion_lost", motion_lost}, {"motion_ended", motion_value<kClipEnded>}}}};
}

}  // namespace tandem::tasks
