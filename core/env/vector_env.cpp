#include "env/vector_env.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/stopwatch.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

int end_of(TandemRange range) { return range.first + range.count; }

// False for NaN too. Without an early exit, the loop vectorises.
template <class Real>
bool within(const Real* values, int count, double limit) {
  const auto bound = static_cast<Real>(limit);
  int outside = 0;
  for (int i = 0; i < count; ++i) outside |= std::abs(values[i]) <= bound ? 0 : 1;
  return outside == 0;
}

void copy_rows(const Table<float>& from, TandemRange range, float* to, size_t first_row) {
  if (to == nullptr) return;
  std::copy(from[range.first], from[end_of(range)], to + (first_row + range.first) * from.width());
}

void clear_row(Table<float>& table, int env) { std::fill_n(table[env], table.width(), 0.0F); }

// Calls `work` on each unbroken stretch of environments whose episode ended.
template <class Work>
void for_ended(const std::vector<uint8_t>& end, TandemRange range, Work work) {
  for (int first = range.first; first < end_of(range); ++first) {
    int last = first;
    while (last < end_of(range) && end[last] != TANDEM_END_NONE) ++last;
    if (last > first) work(TandemRange{first, last - first, range.worker});
    first = last;
  }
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
      shards_(task.model, envs(), options.threads),
      batch_(task.model, task.layout, envs(), shards_.workers()),
      delay_(task, batch_.arrays(), envs()),
      wrenches_(task, batch_.arrays(), envs()),
      statistics_(task, envs()),
      physics_clocks_(shards_.workers()),
      action_(envs(), task.action_width()),
      previous_action_(envs(), task.action_width()),
      commands_(envs(), task.commands.width),
      observation_(envs(), task.actor.width),
      critic_observation_(envs(), task.critic.width),
      episode_step_(envs()),
      episode_limit_(envs()),
      episode_return_(envs()),
      spoiled_(envs()),
      terminations_(envs(), task.terminations.width),
      rewards_(envs(), task.rewards.width),
      scores_(envs(), task.scores.width),
      reward_weights_(task.rewards.width),
      reward_(envs()),
      end_(envs()) {
  // Keys follow a term's name, so adding a term leaves the others' random numbers alone.
  for (const Term* term : task.all_terms()) {
    terms_.push_back({sdk::derive_key(options.seed, term->id),
                      Table<float>(envs(), term->info.state_width),
                      std::vector<double>(term->info.shared_width)});
  }
  call_.physics = &batch_.arrays();
  call_.action_width = action_.width();
  call_.command_width = commands_.width();
  call_.action = action_[0];
  call_.previous_action = previous_action_[0];
  call_.commands = commands_[0];
  call_.episode_step = episode_step_.data();
  call_.end = end_.data();
  call_.reward_count = task.rewards.width;
  call_.reward_weights = reward_weights_.data();
  call_.evaluating = options.evaluating ? 1 : 0;
}

double VectorEnv::bytes(const Task& task, const EnvOptions& options) {
  constexpr int kCounters = 24;
  double floats = kCounters + 2 * task.action_width() + task.commands.width + task.actor.width +
                  task.critic.width + 3 * (task.rewards.width + task.scores.width);
  floats += 2 * TargetDelay::state_width(task) + task.term_count();
  for (const Term* term : task.all_terms()) floats += term->info.state_width;
  return 2 * sizeof(float) * floats * options.envs +
         Batch::bytes(task.model, task.layout, options.envs, options.threads);
}

Table<float>& VectorEnv::hold_command(const Term& command) {
  if (std::exchange(held_term_, &command) != &command) held_ = {envs(), command.info.width};
  return held_;
}

void VectorEnv::begin_episodes(bool stagger, const StopFlag& stop) {
  std::fill(end_.begin(), end_.end(), TANDEM_END_TRUNCATED);
  const auto prepare = [&](TandemRange range, int) {
    throw_if_stopped(stop);
    prepare_resets(range, step_);
  };
  shards_.run(1, {{false, prepare},
                  {true, [&](TandemRange range, int) { reset_physics(range); }},
                  {false, [&](TandemRange range, int) { finish_resets(range, step_); }}});
  if (!stagger) return;
  sdk::Random random(sdk::derive_key(options_.seed, "stagger"));
  for (int32_t& limit : episode_limit_) limit = 1 + static_cast<int32_t>(random.below(limit));
}

void VectorEnv::rollout(int steps, const ActionCallback& decide, const Transitions* record,
                     const StopFlag& stop, const Lookahead* lookahead) {
  merge_terms();
  const auto first_row = [&](int t) { return static_cast<size_t>(t) * envs(); };
  // Step 0 belongs to `start`.
  const auto step = [&](int t) { return step_ + t + 1; };

  const auto act = [&](TandemRange range, int t) {
    throw_if_stopped(stop);
    copy_rows(action_, range, previous_action_[0], 0);
    decide({range, t, step(t), observation_[0], episode_step_.data(), action_[0]});
    if (record != nullptr) {
      copy_rows(observation_, range, record->observation, first_row(t));
      copy_rows(critic_observation_, range, record->critic_observation, first_row(t));
      copy_rows(action_, range, record->action, first_row(t));
    }
    apply_actions(range, step(t));
  };
  const auto judge = [&](TandemRange range, int t) {
    evaluate(range, step(t));
    if (record != nullptr) record_outcome(range, first_row(t), *record);
    prepare_resets(range, step(t));
  };
  shards_.run(steps,
              {{false, act},
               {true, [&](TandemRange range, int) { step_physics(range); }},
               {false, judge},
               {true, [&](TandemRange range, int) { reset_physics(range); }},
               {false, [&](TandemRange range, int t) { finish_resets(range, step(t)); }}},
              lookahead);
  step_ += steps;
}

void VectorEnv::invoke(const Term& term, Phase phase, TandemRange range, uint64_t step,
                       Table<float>* output) {
  const auto function = std::array{term.api.run, term.api.reset, term.api.merge,
                                   term.api.place}[static_cast<int>(phase)];
  if (function == nullptr) return;
  TermMemory& memory = terms_[term.index];
  TandemTermCall call = call_;
  if (!task_.wrench_slots.empty() && term.applies_wrenches()) call.physics = &wrenches_.for_terms();
  call.range = range;
  call.random_key = memory.random_key + static_cast<uint64_t>(phase);
  call.step = step;
  call.state = memory.state[0];
  call.shared = memory.shared.data();
  if (output != nullptr) {
    call.output = (*output)[0] + term.column + term.width() - term.info.width;
    call.output_stride = output->width();
  }
  sdk::call(function, term.handle.get(), &call);
}

void VectorEnv::invoke(const TermList& list, Phase phase, TandemRange range, uint64_t step,
                       Table<float>* output) {
  for (const Term& term : list.terms) invoke(term, phase, range, step, output);
}

void VectorEnv::merge_terms() {
  for (const Term& term : task_.rewards.terms) reward_weights_[term.column] = term.weight;
  bool merged = false;
  for (const Term* term : task_.all_terms()) {
    invoke(*term, Phase::kMerge, {0, envs(), 0}, step_);
    merged |= term->api.merge != nullptr;
  }
  if (merged && options_.collector_group.ranks() > 1) all_reduce_curricula();
}

void VectorEnv::all_reduce_curricula() {
  std::vector<double> sums = reward_weights_;
  for (const TermMemory& term : terms_)
    sums.insert(sums.end(), term.shared.begin(), term.shared.end());
  options_.collector_group.sum(sums);
  auto sum = sums.begin();
  const auto mean = [&] { return *sum++ / options_.collector_group.ranks(); };
  std::generate(reward_weights_.begin(), reward_weights_.end(), mean);
  for (TermMemory& term : terms_) std::generate(term.shared.begin(), term.shared.end(), mean);
}

void VectorEnv::apply_actions(TandemRange range, uint64_t step) {
  invoke(task_.action, Phase::kRun, range, step);
  invoke(task_.events, Phase::kRun, range, step);
  wrenches_.sum(range);
  delay_.delay(range);
}

void VectorEnv::step_physics(TandemRange range) {
  const Stopwatch watch;
  batch_.step(range, task_.substeps);
  physics_clocks_[range.worker].seconds += watch.seconds();
}

void VectorEnv::run_commands(Phase phase, TandemRange range, uint64_t step) {
  for (const Term& term : task_.commands.terms) {
    invoke(term, phase, range, step, &commands_);
    for (int env = range.first; &term == held_term_ && env < end_of(range); ++env) {
      std::copy_n(held_[env], held_.width(), commands_[env] + term.column);
    }
  }
}

void VectorEnv::evaluate(TandemRange range, uint64_t step) {
  delay_.undelay(range);
  for (int env = range.first; env < end_of(range); ++env) ++episode_step_[env];
  run_commands(Phase::kRun, range, step);
  invoke(task_.terminations, Phase::kRun, range, step, &terminations_);
  for (int env = range.first; env < end_of(range); ++env) {
    bool failed = false;
    bool timed_out = episode_step_[env] >= episode_limit_[env];
    for (const Term& term : task_.terminations.terms) {
      (term.is_time_limit ? timed_out : failed) |= terminations_[env][term.column] != 0;
    }
    end_[env] = failed ? TANDEM_END_TERMINATED : timed_out ? TANDEM_END_TRUNCATED : TANDEM_END_NONE;
  }
  invoke(task_.rewards, Phase::kRun, range, step, &rewards_);
  invoke(task_.scores, Phase::kRun, range, step, &scores_);
  observe(range, step);
  for (int env = range.first; env < end_of(range); ++env) settle(env);
  invoke(task_.curricula, Phase::kRun, range, step);
}

void VectorEnv::observe(const Term& term, TandemRange range, uint64_t step, Table<float>& table) {
  const int width = term.info.width;
  const int older = term.width() - width;
  for (int env = range.first; older > 0 && env < end_of(range); ++env) {
    float* frames = table[env] + term.column;
    std::copy(frames + width, frames + width + older, frames);
  }
  invoke(term, Phase::kRun, range, step, &table);
  if (term.noise == 0 && term.scale == 1 && older == 0) return;
  const uint64_t key = sdk::derive_key(terms_[term.index].random_key, "noise");
  for (int env = range.first; env < end_of(range); ++env) {
    sdk::Random random(key, env, step);
    float* frames = table[env] + term.column;
    for (float& value : std::span(frames + older, width)) {
      value = static_cast<float>((value + random.uniform(-term.noise, term.noise)) * term.scale);
    }
    // An episode's first frame also stands for those before it.
    for (int first = 0; episode_step_[env] == 0 && first < older; first += width) {
      std::copy_n(frames + older, width, frames + first);
    }
  }
}

void VectorEnv::observe(TandemRange range, uint64_t step) {
  for (const Term& term : task_.actor.terms) observe(term, range, step, observation_);
  for (const Term& term : task_.critic.terms) observe(term, range, step, critic_observation_);
  if (task_.actor_column_in_critic < 0) return;
  for (int env = range.first; env < end_of(range); ++env) {
    std::copy_n(observation_[env], observation_.width(),
                critic_observation_[env] + task_.actor_column_in_critic);
  }
}

bool VectorEnv::is_sound(int env) const {
  const TandemPhysicsArrays& state = physics();
  const double limit = task_.divergence_limit;
  return state.diverged[env] == 0 && within(row(state.qvel, env), state.qvel.width, limit) &&
         within(observation_[env], observation_.width(), limit) &&
         within(critic_observation_[env], critic_observation_.width(), limit);
}

int VectorEnv::divergence_cause(int env) const {
  const TandemPhysicsArrays& state = physics();
  const double limit = task_.divergence_limit;
  if (!within(action_[env], action_.width(), limit)) return task_.action.index;
  if (state.diverged[env] != 0 || !within(row(state.qvel, env), state.qvel.width, limit)) {
    return task_.term_count();
  }
  for (const auto& [list, table] :
       {std::pair{&task_.actor, &observation_}, {&task_.critic, &critic_observation_}}) {
    for (const Term& term : list->terms) {
      if (!within((*table)[env] + term.column, term.width(), limit)) return term.index;
    }
  }
  const double share = limit / task_.control_dt / rewards_.width();
  for (const Term& term : task_.rewards.terms) {
    if (!within(rewards_[env] + term.column, 1, share)) return term.index;
  }
  return task_.term_count();
}

// Sums the reward, decides whether the step counts, and counts it.
void VectorEnv::settle(int env) {
  float* terms = rewards_[env];
  double reward = 0;
  for (int i = 0; i < rewards_.width(); ++i) {
    terms[i] = static_cast<float>(terms[i] * reward_weights_[i]);
    reward += terms[i] * task_.control_dt;
  }
  if (spoiled_[env] == 0 && is_sound(env) && within(&reward, 1, task_.divergence_limit)) {
    statistics_.count_step(env, terms, scores_[env]);
  } else {
    statistics_.count_divergence(env, divergence_cause(env));
    end_[env] = TANDEM_END_DIVERGED;
    reward = 0;
    clear_row(observation_, env);
    clear_row(critic_observation_, env);
  }
  reward_[env] = static_cast<float>(reward);
  episode_return_[env] += reward;
  if (end_[env] == TANDEM_END_TERMINATED || end_[env] == TANDEM_END_TRUNCATED) {
    statistics_.count_episode(env, end_[env] == TANDEM_END_TERMINATED, terminations_[env],
                              episode_return_[env], episode_step_[env]);
  }
}

void VectorEnv::record_outcome(TandemRange range, size_t first_row,
                               const Transitions& record) const {
  const size_t first = first_row + range.first;
  if (record.reward != nullptr)
    std::copy_n(&reward_[range.first], range.count, record.reward + first);
  if (record.end != nullptr) std::copy_n(&end_[range.first], range.count, record.end + first);
  copy_rows(observation_, range, record.next_observation, first_row);
  copy_rows(critic_observation_, range, record.next_critic_observation, first_row);
}

void VectorEnv::prepare_resets(TandemRange range, uint64_t step) {
  const TandemRobot& robot = task_.robot.view();
  for_ended(end_, range, [&](TandemRange ended) {
    for (int env = ended.first; env < end_of(ended); ++env) {
      batch_.go_home(env);
      wrenches_.clear(env);
      for (int i = 0; i < robot.joint_count; ++i) {
        row(physics().qpos, env)[robot.qpos[i]] = robot.default_pos[i];
        row(physics().ctrl, env)[robot.actuators[i]] = robot.default_pos[i];
      }
      clear_row(action_, env);
      clear_row(previous_action_, env);
      episode_step_[env] = 0;
      episode_limit_[env] =
          options_.episode_steps > 0 ? options_.episode_steps : task_.episode_steps;
      episode_return_[env] = 0;
    }
    invoke(task_.commands, Phase::kPlace, ended, step);
    invoke(task_.action, Phase::kReset, ended, step);
    invoke(task_.events, Phase::kReset, ended, step);
    wrenches_.sum(ended);
    delay_.reset(
        ended, terms_[task_.action.index].random_key + static_cast<uint64_t>(Phase::kReset), step);
  });
}

void VectorEnv::reset_physics(TandemRange range) {
  const uint8_t* ends = &end_[range.first];
  if (std::count(ends, ends + range.count, TANDEM_END_NONE) == range.count) return;
  const Stopwatch watch;
  batch_.reset(range, end_.data());
  physics_clocks_[range.worker].seconds += watch.seconds();
}

void VectorEnv::finish_resets(TandemRange range, uint64_t step) {
  for_ended(end_, range, [&](TandemRange ended) {
    run_commands(Phase::kReset, ended, step);
    for (const TermList* list : {&task_.terminations, &task_.rewards, &task_.scores, &task_.actor,
                                 &task_.critic, &task_.curricula}) {
      invoke(*list, Phase::kReset, ended, step);
    }
    observe(ended, step);
    for (int env = ended.first; env < end_of(ended); ++env) {
      spoiled_[env] = is_sound(env) ? 0 : 1;
      if (spoiled_[env] == 0) continue;
      clear_row(observation_, env);
      clear_row(critic_observation_, env);
    }
  });
}

double VectorEnv::physics_seconds() const {
  double seconds = 0;
  for (const WorkerClock& clock : physics_clocks_) seconds += clock.seconds;
  return seconds;
}

std::vector<std::pair<std::string, sdk::TensorView>> VectorEnv::saved_state() const {
  std::vector<std::pair<std::string, sdk::TensorView>> state;
  state.emplace_back("env/step", sdk::TensorView(&step_, {}));
  state.emplace_back("env/action", action_.view());
  state.emplace_back("env/commands", commands_.view());
  state.emplace_back("env/observation", observation_.view());
  state.emplace_back("env/critic_observation", critic_observation_.view());
  state.emplace_back("env/episode_step", episode_step_);
  state.emplace_back("env/episode_limit", episode_limit_);
  state.emplace_back("env/episode_return", episode_return_);
  state.emplace_back("env/spoiled", spoiled_);
  for (const Term* term : task_.all_terms()) {
    const TermMemory& memory = terms_[term->index];
    if (memory.state.width() > 0) state.emplace_back("state/" + term->id, memory.state.view());
    if (!memory.shared.empty()) state.emplace_back("shared/" + term->id, memory.shared);
  }
  return state;
}

void VectorEnv::save(Archive& archive) const {
  for (const auto& [name, view] : saved_state()) archive.put(name, *view);
  batch_.save(archive);
  delay_.save(archive);
  wrenches_.save(archive);
}

void VectorEnv::restore(const Archive& archive) {
  for (const auto& [name, view] : saved_state()) {
    // A later version of a term may append to its state.
    if (name.starts_with("env/")) {
      archive.get(name, *view);
    } else {
      archive.get_padded(name, *view);
    }
  }
  batch_.restore(archive);
  delay_.restore(archive);
  wrenches_.restore(archive);
  statistics_.take();
}

}  // namespace tandem
