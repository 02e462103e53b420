// Every learner's replay in the one run folder. Rank 0 reads and writes the files, and asks the
// other learners for their rows, a file at a time.
#pragma once

#include "cluster/roles.hpp"
#include "experiment/replay_files.hpp"

namespace tandem {

class StoredReplays {
 public:
  // `folder` is null on all ranks but 0.
  StoredReplays(const Roles& roles, const RunFolder* folder, Replay& replay,
                int64_t rows_per_iteration);

  // On rank 0.
  bool is_complete(int64_t iteration) const;
  // Both are collective among the learners. `load` warns of missing rows.
  void load(int64_t iteration, const StopFlag& stop);
  void save(int64_t iteration, const StopFlag& skip);

 private:
  // With no `contents` the rows are fetched, and otherwise loaded.
  Archive ask(int rank, RowSpan rows, Archive contents) const;
  void answer() const;
  void for_each_learner(const std::function<void(ReplayFiles&)>& work);

  const Group all_;
  Replay& replay_;
  std::vector<ReplayFiles> files_;  // by rank
};

}  // namespace tandem
