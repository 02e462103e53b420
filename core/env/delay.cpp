#include "env/delay.hpp"

#include <algorithm>
#include <cmath>

#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

constexpr const char* kDelayState = "env/delay";

}  // namespace

TargetDelay::TargetDelay(const Task& task, const TandemPhysicsArrays& physics, int envs)
    : task_(task),
      physics_(physics),
      envs_(task.delay_steps.high > 0 ? envs : 0),
      joints_(task.robot.view().joint_count),
      state_(envs_, state_width(task)) {}

int TargetDelay::state_width(const Task& task) {
  const double most = task.delay_steps.high;
  return most > 0 ? 1 + (static_cast<int>(most) + 2) * task.robot.view().joint_count : 0;
}

double& TargetDelay::target(int env, int joint) const {
  return row(physics_.ctrl, env)[task_.robot.view().actuators[joint]];
}

void TargetDelay::fill_history(int env) {
  for (int i = 1; i < state_.width(); ++i) state_[env][i] = target(env, (i - 1) % joints_);
}

void TargetDelay::reset(TandemRange range, uint64_t random_key, uint64_t step) {
  for (int env = range.first; envs_ > 0 && env < range.first + range.count; ++env) {
    const auto [low, high] = task_.delay_steps;
    *state_[env] = sdk::Random(random_key, env, step).uniform(low, high);
    fill_history(env);
  }
}

void TargetDelay::delay(TandemRange range) {
  for (int env = range.first; envs_ > 0 && env < range.first + range.count; ++env) {
    const double steps = std::min(*state_[env], task_.delay_steps.high);
    double* history = state_[env] + 1;
    std::shift_right(history, state_[env + 1], joints_);
    const auto whole = static_cast<ptrdiff_t>(steps);
    const double* newer = history + whole * joints_;
    for (int i = 0; i < joints_; ++i) {
      history[i] = target(env, i);
      target(env, i) = std::lerp(newer[i], newer[joints_ + i], steps - std::floor(steps));
    }
  }
}

void TargetDelay::undelay(TandemRange range) const {
  for (int env = range.first; envs_ > 0 && env < range.first + range.count; ++env) {
    for (int i = 0; i < joints_; ++i) target(env, i) = state_[env][1 + i];
  }
}

void TargetDelay::save(Archive& archive) const {
  if (envs_ > 0) archive.put(kDelayState, *state_.view());
}

void TargetDelay::restore(const Archive& archive) {
  if (envs_ == 0) return;
  if (archive.tensors.contains(kDelayState)) return archive.get(kDelayState, *state_.view());
  convert_actions(archive);
}

// Converts an ABI 1.0 checkpoint, in which the action term stored the delay and past actions. For
// joint_position, target = default_pos + scale * action. Other terms' past targets cannot be
// recovered, so the current targets fill the history.
void TargetDelay::convert_actions(const Archive& archive) {
  const Table<float> actions(envs_, state_.width());
  archive.get("state/" + task_.action.id, *actions.view());
  const bool is_affine = task_.action.provider.offer->name == "joint_position";
  const Json scale = Json::parse(task_.action.published.at("action_scale"));
  for (int env = 0; env < envs_; ++env) {
    *state_[env] = *actions[env];
    fill_history(env);
    for (int i = 1; is_affine && i < state_.width(); ++i) {
      const int joint = (i - 1) % joints_;
      state_[env][i] =
          task_.robot.default_pos[joint] + scale[joint].get<double>() * actions[env][i];
    }
  }
}

}  // namespace tandem
