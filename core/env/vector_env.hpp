// Many environments of one task, which reset themselves when an episode ends.
#pragma once

#include <functional>
#include <vector>

#include "cluster/group.hpp"
#include "env/actions.hpp"
#include "env/episodes.hpp"
#include "env/observations.hpp"
#include "env/rewards.hpp"
#include "env/shards.hpp"
#include "env/statistics.hpp"
#include "env/wrenches.hpp"
#include "host/stop.hpp"

namespace tandem {

// Where steps are recorded: arrays of [steps, envs, width]. A null one is left out.
struct Transitions {
  struct Group {
    int index;
    float* observation = nullptr;
    float* next_observation = nullptr;  // before any reset
  };

  std::vector<Group> groups{};
  float* action = nullptr;
  float* reward = nullptr;
  uint8_t* end = nullptr;
};

// What the caller of `rollout` gets for a shard. Arrays have a row for each environment of the run.
struct ActionRequest {
  TandemRange range;
  int rollout_step;
  uint64_t step;  // since the run began
  float* action;  // to be written
};
using ActionCallback = std::function<void(const ActionRequest&)>;

// Writes Gaussian random actions for the shard, for benchmarks and checks.
void act_at_random(const ActionRequest& request, int action_width, uint64_t seed);

struct EnvOptions {
  int envs = 1;
  int threads = 1;
  uint64_t seed = 0;
  bool stagger = false;  // cut first episodes short at random, so that time limits are spread out
  bool evaluating = false;
  bool scores_first_episodes = false;  // later ones count in no score "at_end"
  int episode_steps = 0;               // 0: the task's
  Group collector_group{};             // ranks that average curricula; `rollout` is collective
  std::vector<int> groups{kActorGroup, kCriticGroup};  // the observations to compute
  // In place of the task's: the same, with more frames or contacts, or with `step_reads_qvel`.
  const BatchLayout* layout = nullptr;
};

class VectorEnv {
 public:
  static constexpr int kMaxEnvs = 1 << 30;

  // Call `start` or `restore` next.
  VectorEnv(const Task& task, const EnvOptions& options);
  // Estimated memory of the environments plus one saved copy.
  static double bytes(const Task& task, const EnvOptions& options);

  // Begins every environment's first episode.
  void start(const StopFlag& stop) { begin_episodes(options_.stagger, stop, nullptr); }
  // Abandons the running episodes for new ones, everywhere or where `mask` is not 0. That counts as
  // a step.
  void restart(bool stagger, const StopFlag& stop, const uint8_t* mask = nullptr) {
    ++step_;
    begin_episodes(stagger, stop, mask);
  }
  // Advances every environment. If that is stopped or fails, `restore` before going on.
  void rollout(int steps, const ActionCallback& act, const Transitions& record,
               const StopFlag& stop, const Lookahead* lookahead = nullptr);
  // Statistics since the last call.
  RolloutStats take_stats() { return statistics_.take(); }

  // Overrides an environment's command from the next step or start on. With null, the command
  // keeps its values until its term writes new ones.
  void hold_command(const Term& command, int env, const float* values);

  void save(Archive& archive) const;
  void restore(const Archive& archive);

  int envs() const { return options_.envs; }
  // The observations for the next action. `group` must be in the options' `groups`.
  const Table<float>& observations(int group = kActorGroup) const { return observations_[group]; }
  const int32_t* episode_steps() const { return episodes_.step.data(); }
  const Table<float>& commands() const { return commands_; }
  // Of the last step. They are weighted, and per second.
  const Rewards& rewards() const { return rewards_; }
  const Shards& shards() const { return shards_; }
  const TandemPhysicsArrays& physics() const { return batch_.arrays(); }
  // Time in the physics plugin so far, summed over threads.
  double physics_seconds() const;

 private:
  struct alignas(64) WorkerClock {
    double seconds = 0;
  };

  TandemTermCall common_call();
  void begin_episodes(bool stagger, const StopFlag& stop, const uint8_t* mask);

  // The stages of a step, in order.
  void apply_actions(TandemRange range, uint64_t step);
  void step_physics(TandemRange range);
  void compute_outcome(TandemRange range, uint64_t step);
  void prepare_resets(TandemRange range, uint64_t step);
  void reset_physics(TandemRange range);
  void finish_resets(TandemRange range, uint64_t step);

  void run_commands(Phase phase, TandemRange range, uint64_t step);
  // Sums the reward, and counts the step, or else marks it as diverged.
  void finalize_step(int env);
  bool physics_is_valid(int env) const;
  // The index of the term at fault, or the number of terms if it is the engine.
  int divergence_cause(int env) const;
  int state_divergence_cause(int env) const;  // likewise, whatever the actions were
  NamedViews saved_state() const;

  const Task& task_;
  const EnvOptions options_;
  Shards shards_;
  Batch batch_;
  Actions actions_;
  Wrenches wrenches_;
  Statistics statistics_;
  std::vector<WorkerClock> physics_clocks_;
  std::vector<int> reset_causes_;  // of divergence in an episode's first state

  uint64_t step_ = 0;
  Table<float> action_, previous_action_, commands_, reward_;
  Observations observations_;
  Rewards rewards_;
  Episodes episodes_;
  TermRunner terms_;  // after the arrays that it points to

  Table<float> held_{0, 0};  // as the commands, with NaN for those that are not held
};

}  // namespace tandem
