#include "experiment/replay_files.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "host/error.hpp"

namespace tandem {
namespace {

// Bounds the memory that saving takes, and the wait after a second signal.
constexpr double kFileBytes = 16 << 20;

std::string name_of(RowSpan rows) {
  return fmt::format("{:012}-{:012}.rows", rows.first, rows.end);
}

}  // namespace

ReplayFiles::ReplayFiles(const RunFolder& folder, fs::path path, const Replay& like,
                         int64_t rows_per_iteration, ReplayAccess access)
    : folder_(folder),
      path_(std::move(path)),
      replay_(std::move(access)),
      capacity_(like.shape().capacity),
      rows_per_iteration_(rows_per_iteration),
      rows_per_file_(1 + static_cast<int64_t>(kFileBytes / like.row_bytes())) {}

RowSpan ReplayFiles::live_after(int64_t iteration) const {
  const int64_t end = iteration * rows_per_iteration_;
  return {std::max<int64_t>(end - capacity_, 0), end};
}

std::vector<std::pair<RowSpan, fs::path>> ReplayFiles::files() const {
  std::vector<std::pair<RowSpan, fs::path>> found;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(path_, none_yet)) {
    const std::string name = entry.path().filename();
    RowSpan rows{};
    std::sscanf(name.c_str(), "%18" SCNd64 "-%18" SCNd64, &rows.first, &rows.end);
    if (rows.first >= 0 && rows.size() > 0 && name == name_of(rows))
      found.emplace_back(rows, entry);
  }
  std::sort(found.begin(), found.end(),
            [](const auto& a, const auto& b) { return a.first.first < b.first.first; });
  return found;
}

bool ReplayFiles::is_complete(int64_t iteration) const {
  const RowSpan live = live_after(iteration);
  int64_t covered = live.first;
  for (const auto& [rows, file] : files()) {
    if (rows.first <= covered && rows.end <= live.end) covered = std::max(covered, rows.end);
  }
  return covered == live.end;
}

int64_t ReplayFiles::load(int64_t iteration, const StopFlag& stop) {
  const RowSpan live = live_after(iteration);
  int64_t missing = live.size();
  for (const auto& [rows, file] : files()) {
    throw_if_stopped(stop);
    if (rows.end <= live.first || rows.end > live.end || rows.first < saved_end_) continue;
    try {
      const Archive archive = decode_checkpoint(read_file(file), file).archive;
      if (std::ssize(archive.at("end").bytes) != rows.size()) {
        throw bad_input("{} holds other rows than its name says", file.string());
      }
      replay_.load(rows, archive);
    } catch (const Error& problem) {
      if (problem.status() != TANDEM_BAD_INPUT) throw;
      throw bad_input("{}. Delete that file to resume without its {} rows of replay",
                      problem.what(), rows.size());
    }
    missing -= rows.end - std::max(rows.first, live.first);
    saved_end_ = rows.end;
  }
  saved_end_ = live.end;
  return missing;
}

void ReplayFiles::mark_superseded_after(int64_t iteration) const {
  for (const auto& [rows, file] : files()) {
    if (rows.end > live_after(iteration).end) fs::rename(file, fs::path(file) += ".superseded");
  }
}

void ReplayFiles::save(int64_t iteration, const StopFlag& skip) {
  const RowSpan live = live_after(iteration);
  saved_end_ = std::max(saved_end_, live.first);
  if (saved_end_ == live.end) return;
  fs::create_directories(path_);
  remove_partial_files(path_);
  while (saved_end_ < live.end && !skip) {
    const RowSpan rows{saved_end_, std::min(saved_end_ + rows_per_file_, live.end)};
    write_atomically(path_ / name_of(rows),
                     encode_checkpoint({{iteration, live.end}, replay_.save(rows)}));
    saved_end_ = rows.end;
  }
  const int64_t oldest_needed = live_after(folder_.oldest_checkpoint()).first;
  for (const auto& [rows, file] : files()) {
    if (rows.end <= oldest_needed) fs::remove(file);
  }
}

}  // namespace tandem
