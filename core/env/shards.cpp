#include "env/shards.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>

#include "host/machine.hpp"

namespace tandem {
namespace {

// Many shards per thread balance the load; few environments per shard keep their rows in cache.
int shard_size(int envs, int threads, int lanes, bool few) {
  constexpr int kShardsPerThread = 16;
  const int size =
      few ? (envs - 1) / threads + 1 : std::clamp(envs / (threads * kShardsPerThread), 1, 32);
  return (size + lanes - 1) / lanes * lanes;
}

}  // namespace

struct Shards::Pool {
  tbb::task_arena arena;
};

Shards::Shards(const std::vector<ModelBlock>& blocks, int threads, bool few)
    : envs_(blocks.back().range.first + blocks.back().range.count),
      threads_(threads),
      size_(shard_size(envs_, threads, blocks.front().model->lanes(), few)),
      engine_threads_itself_(blocks.front().model->can(TANDEM_PHYSICS_THREADS_ITSELF)),
      pool_(new Pool{tbb::task_arena(std::min(threads, available_cores()))}) {
  for (const auto& [model, range] : blocks) {
    for (int env = 0; env < range.count; env += size_) starts_.push_back(range.first + env);
  }
  starts_.push_back(envs_);
}

Shards::~Shards() = default;

void Shards::each(TandemRange group, const RangeFunction& work) const {
  const auto run_shard = [&](ptrdiff_t shard) {
    work({starts_[shard], starts_[shard + 1] - starts_[shard],
          tbb::this_task_arena::current_thread_index()});
  };
  const auto shard_at = [&](int env) {
    return std::lower_bound(starts_.begin(), starts_.end(), env) - starts_.begin();
  };
  pool_->arena.execute([&] {
    tbb::parallel_for(shard_at(group.first), shard_at(group.first + group.count), run_shard,
                      tbb::simple_partitioner());
  });
}

void Shards::advance(TandemRange group, int first_step, int end_step,
                     std::initializer_list<Stage> stages) const {
  const auto in_order = [&](const auto& perform) {
    for (int step = first_step; step < end_step; ++step) {
      for (const Stage& stage : stages) perform(stage, step);
    }
  };
  if (!engine_threads_itself_) {
    each(group, [&](TandemRange range) {
      in_order([range](const Stage& stage, int step) { stage.work(range, step); });
    });
    return;
  }
  in_order([&](const Stage& stage, int step) {
    if (stage.calls_engine) {
      stage.work(group, step);
    } else {
      each(group, [&](TandemRange range) { stage.work(range, step); });
    }
  });
}

void Shards::run(int steps, std::initializer_list<Stage> stages, const Lookahead* lookahead) const {
  if (lookahead == nullptr) return advance({0, envs_, 0}, 0, steps, stages);
  const int half = engine_threads_itself_ ? 0 : starts_[(starts_.size() - 1) / 2];
  const std::array<TandemRange, Lookahead::kGroups> groups{{{half, envs_ - half, 0}, {0, half, 0}}};
  const int count = half > 0 ? 2 : 1;
  for (int group = 0; group < count; ++group) lookahead->begin(group, groups[group]);
  for (int step = 0; step < steps; ++step) {
    for (int group = 0; group < count; ++group) {
      lookahead->finish(group);
      advance(groups[group], step, step + 1, stages);
      if (step + 1 < steps) lookahead->begin(group, groups[group]);
    }
  }
}

}  // namespace tandem
