// A run's folder: where its files lie, and which checkpoints it keeps.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "experiment/checkpoint.hpp"
#include "host/files.hpp"

namespace tandem {

class RunFolder {
 public:
  // Makes the folder and locks it. Refuses one that holds anything.
  static RunFolder create(const fs::path& path);
  // Makes a folder under `parent` with a name that no other run has.
  static RunFolder create_under(const fs::path& parent, const std::string& name);
  // `path` is a run folder, which stands for its newest checkpoint, or one of its checkpoints.
  static RunFolder open(const fs::path& path);

  // Refuses a run that another process is training.
  void lock();

  const fs::path& path() const { return path_; }
  fs::path manifest() const { return path_ / "manifest.json"; }
  fs::path metrics() const { return path_ / "metrics.jsonl"; }
  fs::path report() const { return path_ / "report.html"; }
  fs::path export_folder() const { return path_ / "export"; }
  // `export_folder()`, or export_N if the run or its export is newer than `iteration`.
  fs::path export_folder_for(int64_t iteration) const;
  fs::path replay_folder(int rank) const {
    return path_ / (rank == 0 ? "replay" : "replay/rank_" + std::to_string(rank));
  }

  bool has_checkpoint() const { return !checkpoints().empty(); }
  // False if the user chose a checkpoint.
  bool has_newer_checkpoint(int64_t iteration) const;
  // The oldest checkpoint's iteration. The run must have a checkpoint.
  int64_t oldest_checkpoint() const { return checkpoints().begin()->first; }
  // Selects the newest acceptable checkpoint, unless the user chose one. If that skips the newest
  // checkpoint, returns the newest's path.
  std::optional<fs::path> prefer_checkpoint(const std::function<bool(int64_t)>& is_acceptable);
  // If it is damaged, the error suggests `command` with the newest intact earlier checkpoint.
  Checkpoint read_checkpoint(const std::string& command) const;
  // Writes it, then removes all but the newest `keep` checkpoints.
  void write_checkpoint(const Checkpoint& checkpoint, int keep) const;
  // Copies a checkpoint that was just written to a name that is never removed.
  void keep_checkpoint(int64_t iteration, const std::string& name) const;
  // The `name` of a checkpoint that is kept for its iteration.
  static std::string kept_name(int64_t iteration);
  // The file that says which iteration best.ckpt holds.
  fs::path best_record() const { return path_ / "checkpoints/best.json"; }
  // Renames the checkpoints after `iteration`, which a resumed run is about to supersede.
  void mark_superseded_after(int64_t iteration) const;

 private:
  explicit RunFolder(fs::path path) : path_(std::move(path)) {}
  // Those whose names are `prefix` and an iteration.
  std::map<int64_t, fs::path> checkpoints(std::string_view prefix = "") const;
  fs::path numbered_checkpoint(int64_t iteration) const;

  fs::path path_;
  std::optional<fs::path> chosen_checkpoint_;
  std::optional<File> lock_;
};

// Creates the folder and its parents. On failure, the error says to choose another `flag`.
void make_folders(const fs::path& path, const char* flag);

// `text` as one word of a shell command.
std::string shell_quote(const std::string& text);

}  // namespace tandem
