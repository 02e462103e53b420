// Many environments of one task, which reset themselves when an episode ends.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cluster/group.hpp"
#include "env/delay.hpp"
#include "env/shards.hpp"
#include "env/statistics.hpp"
#include "env/table.hpp"
#include "env/wrenches.hpp"
#include "host/stop.hpp"

namespace tandem {

// Where steps are recorded: arrays of [steps, envs, width]. A null one is left out.
struct Transitions {
  float *observation, *critic_observation, *action, *reward;
  uint8_t* end;
  float *next_observation, *next_critic_observation;
};

// What the caller of `rollout` gets for a shard. Arrays have a row for each environment of the run.
struct ActionRequest {
  TandemRange range;
  int rollout_step;
  uint64_t step;  // since the run began
  const float* observation;
  const int32_t* episode_step;
  float* action;  // to be written
};
using ActionCallback = std::function<void(const ActionRequest&)>;

// Writes the shard's actions as small normal numbers, as benchmarks and checks do.
void act_at_random(const ActionRequest& request, int action_width, uint64_t seed);

struct EnvOptions {
  int envs = 1;
  int threads = 1;
  uint64_t seed = 0;
  bool stagger = false;  // cut first episodes short at random, so that time limits are spread out
  bool evaluating = false;
  int episode_steps = 0;  // 0: the task's
  Group collector_group{};        // the ranks whose curricula agree; `rollout` is collective among them
};

class VectorEnv {
 public:
  static constexpr int kMostEnvs = 1 << 30;

  // Call `start` or `restore` next.
  VectorEnv(const Task& task, const EnvOptions& options);
  // About what the constructor and one saved copy take.
  static double bytes(const Task& task, const EnvOptions& options);

  // Begins every environment's first episode.
  void start(const StopFlag& stop) { begin_episodes(options_.stagger, stop); }
  // Abandons the running episodes for new ones. That counts as a step.
  void restart(bool stagger, const StopFlag& stop) {
    ++step_;
    begin_episodes(stagger, stop);
  }
  // Advances every environment. If that is stopped or fails, `restore` before going on.
  void rollout(int steps, const ActionCallback& decide, const Transitions* record, const StopFlag& stop,
            const Lookahead* lookahead = nullptr);
  // What happened since the last call.
  RolloutStats take_stats() { return statistics_.take(); }

  // From the next step or start on, these take the place of what the command's term writes. They
  // are zero at first, and have a row for each environment. One command can be held.
  Table<float>& hold_command(const Term& command);

  void save(Archive& archive) const;
  void restore(const Archive& archive);

  int envs() const { return options_.envs; }
  // What the next step will decide on, a row for each environment.
  const float* observations() const { return observation_[0]; }
  const float* critic_observations() const { return critic_observation_[0]; }
  const Shards& shards() const { return shards_; }
  const TandemPhysicsArrays& physics() const { return batch_.arrays(); }
  // Time in the physics plugin so far, summed over threads.
  double physics_seconds() const;

 private:
  enum class Phase { kRun, kReset, kMerge, kPlace };
  struct TermMemory {
    uint64_t random_key;
    Table<float> state;
    std::vector<double> shared;
  };
  struct alignas(64) WorkerClock {
    double seconds = 0;
  };

  void invoke(const Term& term, Phase phase, TandemRange range, uint64_t step,
              Table<float>* output = nullptr);
  void invoke(const TermList& list, Phase phase, TandemRange range, uint64_t step,
              Table<float>* output = nullptr);
  void merge_terms();
  void all_reduce_curricula();
  void begin_episodes(bool stagger, const StopFlag& stop);

  void apply_actions(TandemRange range, uint64_t step);
  void run_commands(Phase phase, TandemRange range, uint64_t step);
  void evaluate(TandemRange range, uint64_t step);
  void observe(TandemRange range, uint64_t step);
  void observe(const Term& term, TandemRange range, uint64_t step, Table<float>& table);
  void settle(int env);
  bool is_sound(int env) const;
  // The index of the term at fault, or the number of terms if it is the engine.
  int divergence_cause(int env) const;
  void record_outcome(TandemRange range, size_t first_row, const Transitions& record) const;
  void prepare_resets(TandemRange range, uint64_t step);
  void finish_resets(TandemRange range, uint64_t step);
  void step_physics(TandemRange range);
  void reset_physics(TandemRange range);
  std::vector<std::pair<std::string, sdk::TensorView>> saved_state() const;

  const Task& task_;
  const EnvOptions options_;
  Shards shards_;
  Batch batch_;
  TargetDelay delay_;
  Wrenches wrenches_;
  Statistics statistics_;
  std::vector<WorkerClock> physics_clocks_;
  TandemTermCall call_ = sdk::sized<TandemTermCall>();

  uint64_t step_ = 0;
  std::vector<TermMemory> terms_;
  Table<float> action_, previous_action_, commands_, observation_, critic_observation_;
  std::vector<int32_t> episode_step_, episode_limit_;
  std::vector<double> episode_return_;
  std::vector<uint8_t> spoiled_;  // 1: the episode began in a state that had already diverged

  const Term* held_term_ = nullptr;
  Table<float> held_{0, 0};

  // Within one step.
  Table<float> terminations_, rewards_, scores_;
  std::vector<double> reward_weights_;
  std::vector<float> reward_;
  std::vector<uint8_t> end_;
};

}  // namespace tandem
