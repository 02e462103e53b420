// Replay on disk. Each checkpoint adds only the rows that are new, and the kept checkpoints share
// the files. docs/runs.md gives their layout.
#pragma once

#include <functional>

#include "experiment/run_folder.hpp"
#include "host/stop.hpp"
#include "pipeline/replay.hpp"

namespace tandem {

// Replay::save and Replay::load, for a buffer that may be on another rank.
struct ReplayAccess {
  std::function<Archive(RowSpan)> save;
  std::function<void(RowSpan, const Archive&)> load;
};

class ReplayFiles {
 public:
  // The files go into `path`. `like` has the sizes of the replay that `access` reaches.
  ReplayFiles(const RunFolder& folder, fs::path path, const Replay& like,
              int64_t rows_per_iteration, ReplayAccess access);

  const fs::path& path() const { return path_; }

  // Whether the files' names cover the rows that were live after `iteration`.
  bool is_complete(int64_t iteration) const;
  // Loads the rows that were live after `iteration`. Returns how many of them are missing.
  int64_t load(int64_t iteration, const StopFlag& stop);
  // Renames the files after `iteration`, which a resumed run is about to supersede.
  void mark_superseded_after(int64_t iteration) const;

  // Writes the rows that are new by `iteration`, until `skip` is set. Then removes the files that
  // no checkpoint needs.
  void save(int64_t iteration, const StopFlag& skip);

 private:
  RowSpan live_after(int64_t iteration) const;
  std::vector<std::pair<RowSpan, fs::path>> files() const;

  const RunFolder& folder_;
  const fs::path path_;
  const ReplayAccess replay_;
  const int64_t capacity_, rows_per_iteration_, rows_per_file_;
  int64_t saved_end_ = 0;
};

}  // namespace tandem
