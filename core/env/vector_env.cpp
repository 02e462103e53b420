#include "env/vector_env.hpp"

#include <algorithm>
#include <utility>

#include "env/divergence.hpp"
#include "host/error.hpp"
#include "host/stopwatch.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

bool has_costly_calls(const Task& task) {
  const std::vector<const Term*> terms = task.all_terms();
  return std::any_of(terms.begin(), terms.end(), [](const Term* term) {
    return (term->info.flags & TANDEM_TERM_COSTLY_CALLS) != 0;
  });
}

}  // namespace

void act_at_random(const ActionRequest& request, int action_width, uint64_t seed) {
  constexpr float kDeviation = 0.5F;
  for (ptrdiff_t env = request.range.first; env < end_of(request.range); ++env) {
    sdk::Random random(seed, env, request.step);
    std::generate_n(request.action + env * action_width, action_width,
                    [&] { return kDeviation * random.normal(); });
  }
}

VectorEnv::VectorEnv(const Task& task, const EnvOptions& options)
    : task_(task),
      options_(options),
      shards_(task.variants.model_blocks(envs()), options.threads, has_costly_calls(task)),
      batch_(task.variants.model_blocks(envs()),
             options.layout != nullptr ? *options.layout : task.layout, shards_.workers()),
      actions_(task, batch_.arrays(), envs()),
      wrenches_(task, batch_.arrays(), envs()),
      statistics_(task, envs(), options.scores_first_episodes),
      physics_clocks_(shards_.workers()),
      reset_causes_(envs(), task.term_count()),
      action_(envs(), task.action_width()),
      previous_action_(envs(), task.action_width()),
      commands_(envs(), task.commands.width),
      reward_(envs(), 1),
      observations_(task, envs(), options.groups),
      rewards_(task, envs()),
      episodes_(task, envs(), options.episode_steps, options.evaluating),
      terms_(task, envs(), options.seed, common_call(),
             task.wrench_slots.empty() ? physics() : wrenches_.for_terms()) {
  const bool shows_one = envs() == 1 && options.evaluating;
  if (envs() < task.variants.count() && task.variants.chosen() < 0 && !shows_one) {
    throw bad_input("{} environments are too few for {} variants; raise envs, or set task.variant",
                    envs(), task.variants.count());
  }
}

TandemTermCall VectorEnv::common_call() {
  auto call = sdk::sized<TandemTermCall>();
  call.physics = &physics();
  call.action_width = action_.width();
  call.command_width = commands_.width();
  call.action = action_[0];
  call.previous_action = previous_action_[0];
  call.commands = commands_[0];
  call.episode_step = episodes_.step.data();
  call.end = episodes_.end.data();
  call.reward_count = task_.rewards.width;
  call.reward_weights = rewards_.weights();
  call.evaluating = options_.evaluating ? 1 : 0;
  return call;
}

double VectorEnv::bytes(const Task& task, const EnvOptions& options) {
  constexpr int kCounters = 24;
  double floats = kCounters + 2 * task.action_width() + task.commands.width +
                  3 * (task.rewards.width + task.scores.width);
  floats += task.term_count();
  for (const ObservationGroup& group : task.groups) floats += group.width;
  for (const Term* term : task.all_terms()) {
    floats +=
        term->info.state_width + 2 * DelayLine::state_width(term->delay_steps, term->info.width);
  }
  return 2 * sizeof(float) * floats * options.envs +
         Batch::bytes(task.model, task.layout, options.envs, options.threads);
}

void VectorEnv::hold_command(const Term& command, int env, const float* values) {
  if (held_.width() == 0) {
    held_ = {envs(), commands_.width()};
    std::fill(held_[0], held_[envs()], NAN);
  }
  for (int i = 0; i < command.info.width; ++i) {
    held_[env][command.column + i] = values != nullptr ? values[i] : NAN;
  }
}

void VectorEnv::begin_episodes(bool stagger, const StopFlag& stop, const uint8_t* mask) {
  for (int env = 0; env < envs(); ++env) {
    episodes_.end[env] = mask == nullptr || mask[env] != 0 ? TANDEM_END_TRUNCATED : TANDEM_END_NONE;
  }
  const auto prepare = [&](TandemRange range, int) {
    throw_if_stopped(stop);
    prepare_resets(range, step_);
  };
  shards_.run(1, {{false, prepare},
                  {true, [&](TandemRange range, int) { reset_physics(range); }},
                  {false, [&](TandemRange range, int) { finish_resets(range, step_); }}});
  if (stagger) episodes_.stagger(options_.seed);
}

void VectorEnv::rollout(int steps, const ActionCallback& act, const Transitions& record,
                        const StopFlag& stop, const Lookahead* lookahead) {
  rewards_.restore_task_weights();
  terms_.merge(step_, options_.collector_group);
  const auto first_row = [&](int t) { return static_cast<size_t>(t) * envs(); };
  // Step 0 belongs to `start`.
  const auto step = [&](int t) { return step_ + t + 1; };

  const auto before_physics = [&](TandemRange range, int t) {
    throw_if_stopped(stop);
    action_.copy_rows(range, previous_action_[0]);
    act({range, t, step(t), action_[0]});
    for (const Transitions::Group& group : record.groups) {
      observations_[group.index].copy_rows(range, group.observation, first_row(t));
    }
    action_.copy_rows(range, record.action, first_row(t));
    apply_actions(range, step(t));
  };
  const auto after_physics = [&](TandemRange range, int t) {
    compute_outcome(range, step(t));
    for (const Transitions::Group& group : record.groups) {
      observations_[group.index].copy_rows(range, group.next_observation, first_row(t));
    }
    reward_.copy_rows(range, record.reward, first_row(t));
    if (record.end != nullptr) {
      std::copy_n(&episodes_.end[range.first], range.count,
                  record.end + first_row(t) + range.first);
    }
    prepare_resets(range, step(t));
  };
  shards_.run(steps,
              {{false, before_physics},
               {true, [&](TandemRange range, int) { step_physics(range); }},
               {false, after_physics},
               {true, [&](TandemRange range, int) { reset_physics(range); }},
               {false, [&](TandemRange range, int t) { finish_resets(range, step(t)); }}},
              lookahead);
  step_ += steps;
}

void VectorEnv::apply_actions(TandemRange range, uint64_t step) {
  actions_.apply(terms_, range, step, action_);
  terms_.invoke(task_.events, Phase::kRun, range, step);
  wrenches_.sum(range);
  actions_.send(range);
}

void VectorEnv::step_physics(TandemRange range) {
  const Stopwatch watch;
  batch_.step(range, task_.substeps);
  physics_clocks_[range.worker].seconds += watch.seconds();
}

// Commands run before the rewards, so that a clock or a clip is at the time of the new state. They
// are resampled after them, so that the step is scored on the command that the policy saw.
void VectorEnv::compute_outcome(TandemRange range, uint64_t step) {
  actions_.restore_controls(range);
  for (int env = range.first; env < end_of(range); ++env) ++episodes_.step[env];
  run_commands(Phase::kRun, range, step);
  episodes_.check_ends(terms_, range, step);
  rewards_.compute(terms_, range, step);
  run_commands(Phase::kResample, range, step);
  observations_.compute(terms_, range, step, episode_steps());
  for (int env = range.first; env < end_of(range); ++env) finalize_step(env);
  terms_.invoke(task_.curricula, Phase::kRun, range, step);
}

void VectorEnv::prepare_resets(TandemRange range, uint64_t step) {
  episodes_.for_each_ended(range, [&](TandemRange ended) {
    for (int env = ended.first; env < end_of(ended); ++env) {
      batch_.write_home_state(env);
      wrenches_.clear(env);
      actions_.write_default_pose(env);
      action_.clear(env);
      previous_action_.clear(env);
      episodes_.begin(env);
    }
    terms_.invoke(task_.commands, Phase::kPlace, ended, step);
    terms_.invoke(task_.actions, Phase::kReset, ended, step);
    terms_.invoke(task_.events, Phase::kReset, ended, step);
    wrenches_.sum(ended);
    actions_.reset_delays(terms_, ended, step);
  });
}

void VectorEnv::reset_physics(TandemRange range) {
  if (!episodes_.any_ended(range)) return;
  const Stopwatch watch;
  batch_.reset(range, episodes_.end.data());
  physics_clocks_[range.worker].seconds += watch.seconds();
}

void VectorEnv::finish_resets(TandemRange range, uint64_t step) {
  episodes_.for_each_ended(range, [&](TandemRange ended) {
    run_commands(Phase::kReset, ended, step);
    terms_.invoke(task_.terminations, Phase::kReset, ended, step);
    rewards_.reset(terms_, ended, step);
    observations_.reset(terms_, ended, step);
    terms_.invoke(task_.curricula, Phase::kReset, ended, step);
    observations_.compute(terms_, ended, step, episode_steps());
    for (int env = ended.first; env < end_of(ended); ++env) {
      const bool is_valid = physics_is_valid(env) && observations_.is_valid(env);
      episodes_.diverged_at_reset[env] = is_valid ? 0 : 1;
      if (is_valid) continue;
      reset_causes_[env] = state_divergence_cause(env);
      observations_.clear(env);
    }
  });
}

void VectorEnv::run_commands(Phase phase, TandemRange range, uint64_t step) {
  for (const Term& term : task_.commands.terms) {
    terms_.invoke(term, phase, range, step, &commands_);
    for (int env = range.first; held_.width() > 0 && env < end_of(range); ++env) {
      const float* held = held_[env] + term.column;
      if (!std::isnan(*held)) std::copy_n(held, term.info.width, commands_[env] + term.column);
    }
  }
}

void VectorEnv::finalize_step(int env) {
  double reward = rewards_.weigh_and_sum(env);
  uint8_t& end = episodes_.end[env];
  if (episodes_.diverged_at_reset[env] == 0 && physics_is_valid(env) &&
      observations_.is_valid(env) && within(&reward, 1, task_.divergence_limit) &&
      episodes_.invalid_term(env) == nullptr) {
    rewards_.zero_invalid_scores(env);
    statistics_.count_step(env, rewards_.terms(env), rewards_.scores(env));
  } else {
    const int cause = divergence_cause(env);
    statistics_.count_divergence(env, cause);
    warn_of_own_term(task_, cause);
    end = TANDEM_END_DIVERGED;
    reward = 0;
    rewards_.clear(env);
    observations_.clear(env);
  }
  *reward_[env] = static_cast<float>(reward);
  episodes_.episode_return[env] += reward;
  if (end == TANDEM_END_TERMINATED || end == TANDEM_END_TRUNCATED) {
    statistics_.count_episode(env, end == TANDEM_END_TERMINATED, episodes_.terminations[env],
                              rewards_.scores(env), episodes_.episode_return[env],
                              episodes_.step[env]);
  }
}

bool VectorEnv::physics_is_valid(int env) const {
  const TandemPhysicsArrays& state = physics();
  return state.diverged[env] == 0 &&
         within(row(state.qvel, env), state.qvel.width, task_.divergence_limit);
}

int VectorEnv::divergence_cause(int env) const {
  if (!within(action_[env], action_.width(), task_.divergence_limit)) {
    return task_.actions.terms.front().index;
  }
  if (episodes_.diverged_at_reset[env] != 0) return reset_causes_[env];
  return state_divergence_cause(env);
}

int VectorEnv::state_divergence_cause(int env) const {
  if (!physics_is_valid(env)) return task_.term_count();
  const Term* term = observations_.invalid_term(env);
  if (term == nullptr) term = rewards_.invalid_term(env);
  if (term == nullptr) term = episodes_.invalid_term(env);
  return term != nullptr ? term->index : task_.term_count();
}

double VectorEnv::physics_seconds() const {
  double seconds = 0;
  for (const WorkerClock& clock : physics_clocks_) seconds += clock.seconds;
  return seconds;
}

NamedViews VectorEnv::saved_state() const {
  NamedViews state = episodes_.saved_state();
  for (auto& group : observations_.saved_state()) state.push_back(std::move(group));
  state.emplace_back("env/step", sdk::TensorView(&step_, {}));
  state.emplace_back("env/action", action_.view());
  state.emplace_back("env/commands", commands_.view());
  return state;
}

void VectorEnv::save(Archive& archive) const {
  archive.put(saved_state());
  terms_.save(archive);
  batch_.save(archive);
  actions_.save(archive);
  wrenches_.save(archive);
}

void VectorEnv::restore(const Archive& archive) {
  archive.get(saved_state());
  terms_.restore(archive);
  batch_.restore(archive);
  actions_.restore(archive);
  wrenches_.restore(archive);
  statistics_.take();
}

}  // namespace tandem
