#include "env/actions.hpp"

namespace tandem {

Actions::Actions(const Task& task, const TandemPhysicsArrays& physics, int envs)
    : task_(task), physics_(physics), envs_(envs), commanded_(envs, physics.ctrl.width) {
  for (const Term& term : task.actions.terms) {
    if (term.delay_steps.high == 0) continue;
    delayed_.push_back({term, {term.delay_steps, static_cast<int>(term.actuators.size()), envs}});
  }
}

void Actions::write_default_pose(int env) const {
  const TandemRobot& robot = task_.robot.view();
  for (int i = 0; i < robot.joint_count; ++i) {
    row(physics_.qpos, env)[robot.qpos[i]] = robot.default_pos[i];
    row(physics_.ctrl, env)[robot.actuators[i]] =
        robot.drives[i] == TANDEM_DRIVE_POSITION ? robot.default_pos[i] : 0;
  }
}

void Actions::reset_delays(const TermRunner& terms, TandemRange range, uint64_t step) {
  for (auto& [term, line] : delayed_) {
    const uint64_t key = terms.random_key(term, Phase::kReset);
    for (int env = range.first; env < end_of(range); ++env) {
      line.reset(env, sdk::Random(key, env, step), terms.randomisation_share(step),
                 controls(term, env));
    }
  }
}

void Actions::apply(TermRunner& terms, TandemRange range, uint64_t step,
                    Table<float>& actions) const {
  for (const Term& term : task_.actions.terms) {
    for (int env = range.first; term.clip && env < end_of(range); ++env) {
      term.clip_values(actions[env] + term.column);
    }
    terms.invoke(term, Phase::kRun, range, step);
  }
}

void Actions::send(TandemRange range) {
  if (!changes_controls()) return;
  for (int env = range.first; env < end_of(range); ++env) {
    std::copy_n(row(physics_.ctrl, env), commanded_.width(), commanded_[env]);
    for (auto& [term, line] : delayed_) {
      if (term.delays_in_substeps) {
        delay_in_substeps(term, line, env);
      } else {
        line.delay(env, controls(term, env));
      }
    }
    if (task_.layout.has_motors) apply_motor_errors(env);
  }
}

void Actions::restore_controls(TandemRange range) const {
  for (int env = range.first; changes_controls() && env < end_of(range); ++env) {
    std::copy_n(commanded_[env], commanded_.width(), row(physics_.ctrl, env));
  }
}

void Actions::delay_in_substeps(const Term& term, DelayLine& line, int env) const {
  const auto delay =
      static_cast<int>(std::lround(line.record(env, controls(term, env)) * task_.substeps));
  const auto [steps, substeps] = std::div(delay, task_.substeps);
  const double* newer = line.past(env, steps);
  const double* older = line.past(env, substeps > 0 ? steps + 1 : steps);
  for (const ptrdiff_t actuator : term.actuators) {
    double* motor = row(physics_.motors, env) + TANDEM_MOTOR_WIDTH * actuator;
    row(physics_.ctrl, env)[actuator] = *newer++;
    motor[TANDEM_MOTOR_PREVIOUS_CTRL] = *older++;
    motor[TANDEM_MOTOR_DELAY] = substeps;
  }
}

// A servo compares its target with the biased reading. Strength scales a commanded torque here; it
// reaches the other drives through their gains.
void Actions::apply_motor_errors(int env) const {
  const TandemRobot& robot = task_.robot.view();
  for (int i = 0; i < robot.joint_count; ++i) {
    const ptrdiff_t actuator = robot.actuators[i];
    double* motor = row(physics_.motors, env) + TANDEM_MOTOR_WIDTH * actuator;
    for (double* ctrl : {row(physics_.ctrl, env) + actuator, motor + TANDEM_MOTOR_PREVIOUS_CTRL}) {
      if (robot.drives[i] == TANDEM_DRIVE_POSITION) *ctrl -= motor[TANDEM_MOTOR_ENCODER_BIAS];
      if (robot.drives[i] == TANDEM_DRIVE_TORQUE) *ctrl *= motor[TANDEM_MOTOR_STRENGTH];
    }
  }
}

void Actions::save(Archive& archive) const {
  for (const Delayed& delayed : delayed_) {
    archive.put(delayed.stored_name(), *delayed.line.state().view());
  }
}

void Actions::restore(const Archive& archive) {
  for (Delayed& delayed : delayed_) {
    if (archive.tensors.contains(delayed.stored_name())) {
      archive.get(delayed.stored_name(), *delayed.line.state().view());
    } else {
      convert_actions(archive, delayed);
    }
  }
}

// Converts an ABI 1.0 checkpoint, in which the action term stored the delay and past actions. For
// joint_position, target = default_pos + scale * action. Other terms' past targets cannot be
// recovered, so the current targets fill the history.
void Actions::convert_actions(const Archive& archive, Delayed& delayed) const {
  const Term& term = delayed.term;
  Table<double>& state = delayed.line.state();
  const Table<float> actions(envs_, state.width());
  archive.get("state/" + term.id, *actions.view());
  const bool is_affine = term.provider.offer->name == "joint_position";
  const Json scale = Json::parse(term.published.at("action_scale"));
  for (int env = 0; env < envs_; ++env) {
    *state[env] = *actions[env];
    for (int i = 1; i < state.width(); ++i) {
      const int joint = (i - 1) % term.info.width;
      state[env][i] =
          is_affine ? task_.robot.default_pos[joint] + scale[joint].get<double>() * actions[env][i]
                    : controls(term, env)(joint);
    }
  }
}

}  // namespace tandem
