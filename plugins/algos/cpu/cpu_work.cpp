#include "cpu/cpu_work.hpp"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace tandem::algos {

void parallel_for(size_t tasks, c10::function_ref<void(size_t)> work) {
  thread_local bool is_in_task = false;
  const auto spread = [&] {
    const auto run = [&](size_t task) {
      const auto restore =
          c10::make_scope_exit([before = std::exchange(is_in_task, true)] { is_in_task = before; });
      work(task);
    };
    tbb::parallel_for(size_t{0}, tasks, run, tbb::simple_partitioner());
  };
  if (tasks > 1 && is_in_task) return spread();
  const int threads =
      tasks > 1 ? std::min(at::get_num_threads(), tbb::info::default_concurrency()) : 1;
  if (threads == 1) {
    for (size_t task = 0; task < tasks; ++task) work(task);
    return;
  }
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != threads) arena.emplace(threads);
  arena->execute(spread);
}

void parallel_pieces(size_t size, c10::function_ref<void(size_t, size_t)> work) {
  constexpr size_t kPiece = 8192;
  parallel_for((size + kPiece - 1) / kPiece, [&](size_t piece) {
    work(piece * kPiece, std::min(kPiece, size - piece * kPiece));
  });
}

}  // namespace tandem::algos
