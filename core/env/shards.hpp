// Cutting environments into shards, and running the shards on oneTBB.
#pragma once

#include <functional>
#include <memory>

#include "env/model.hpp"

namespace tandem {

using RangeFunction = std::function<void(TandemRange)>;

// Asynchronous work, such as device inference, before each step of a group of shards. It overlaps
// with the other group's step.
struct Lookahead {
  static constexpr int kGroups = 2;

  std::function<void(int group, TandemRange)> begin;
  std::function<void(int group)> finish;
};

class Shards {
 public:
  static constexpr int kMaxThreads = 1024;

  // The shard size is a multiple of the engine's SIMD lanes, and no shard spans two blocks. With
  // `few`, a thread has about one shard.
  Shards(const std::vector<ModelBlock>& blocks, int threads, bool few);
  Shards(const Model& model, int envs, int threads)
      : Shards({{&model, {0, envs, 0}}}, threads, false) {}
  ~Shards();

  int workers() const { return threads_; }
  int largest() const { return size_; }

  // One part of a step. `step` counts from 0.
  struct Stage {
    bool calls_engine;
    std::function<void(TandemRange, int step)> work;
  };
  // Runs all stages on every environment, `steps` times. Shards run with no barrier, unless the
  // engine has its own threads: engine stages then get the whole batch, on the calling thread. With
  // `lookahead`, which is called on that thread, each group has a barrier after each step.
  void run(int steps, std::initializer_list<Stage> stages,
           const Lookahead* lookahead = nullptr) const;

 private:
  // Runs `work` on the group's shards in parallel, and rethrows what it throws.
  void each(TandemRange group, const RangeFunction& work) const;
  void advance(TandemRange group, int first_step, int end_step,
               std::initializer_list<Stage> stages) const;

  struct Pool;
  int envs_, threads_, size_;
  bool engine_threads_itself_;
  std::vector<int> starts_;  // of each shard, and then `envs_`
  std::unique_ptr<Pool> pool_;
};

}  // namespace tandem
