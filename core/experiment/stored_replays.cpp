#include "experiment/stored_replays.hpp"

#include <algorithm>

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kSpan = "span";

}  // namespace

StoredReplays::StoredReplays(const Roles& roles, const RunFolder* folder, Replay& replay,
                             int64_t rows_per_iteration)
    : all_(roles.all), replay_(replay) {
  for (int rank = 0; folder != nullptr && rank < roles.learners; ++rank) {
    ReplayAccess access{[&replay](RowSpan rows) { return replay.save(rows); },
                        [&replay](RowSpan rows, const Archive& from) { replay.load(rows, from); }};
    if (rank > 0) {
      access = {[=, this](RowSpan rows) { return ask(rank, rows, {}); },
                [=, this](RowSpan rows, const Archive& from) { ask(rank, rows, from); }};
    }
    files_.emplace_back(*folder, folder->replay_folder(rank), replay, rows_per_iteration, access);
  }
}

Archive StoredReplays::ask(int rank, RowSpan rows, Archive contents) const {
  contents.put(kSpan, *sdk::TensorView(std::vector{rows.first, rows.end}));
  all_.send(rank, Channel::kStorage, pack(contents));
  return unpack(all_.receive(rank, Channel::kStorage));
}

void StoredReplays::answer() const {
  for (std::string bytes; !(bytes = all_.receive(0, Channel::kStorage)).empty();) {
    const Archive request = unpack(bytes);
    std::vector<int64_t> span(2);
    request.get(kSpan, *sdk::TensorView(span));
    const bool loads = request.tensors.size() > 1;
    if (loads) replay_.load({span[0], span[1]}, request);
    all_.send(0, Channel::kStorage, pack(loads ? Archive{} : replay_.save({span[0], span[1]})));
  }
}

void StoredReplays::for_each_learner(const std::function<void(ReplayFiles&)>& work) {
  if (all_.rank() > 0) return answer();
  for (int rank = 0; rank < std::ssize(files_); ++rank) {
    work(files_[rank]);
    if (rank > 0) all_.send(rank, Channel::kStorage, "");
  }
}

bool StoredReplays::is_complete(int64_t iteration) const {
  return std::all_of(files_.begin(), files_.end(),
                     [&](const ReplayFiles& files) { return files.is_complete(iteration); });
}

void StoredReplays::load(int64_t iteration, const StopFlag& stop) {
  for_each_learner([&](ReplayFiles& files) {
    const int64_t missing = files.load(iteration, stop);
    if (missing == 0) return;
    warn(fmt::format(
        "{} lacks {} rows of replay; training goes on without them, so it will differ from an "
        "unbroken run",
        files.path().string(), missing));
  });
  for (const ReplayFiles& files : files_) files.mark_superseded_after(iteration);
}

void StoredReplays::save(int64_t iteration, const StopFlag& skip) {
  for_each_learner([&](ReplayFiles& files) { files.save(iteration, skip); });
}

}  // namespace tandem
