// The ranks that a launcher such as mpirun or srun started together.
#pragma once

#include "cluster/watch.hpp"
#include "host/json.hpp"

namespace tandem {

// Advice for ranks that were not meant to be one run.
inline constexpr const char* kIndependentRunsHint =
    "set TANDEM_COMM=none to have each train on its own";

class Cluster {
 public:
  // This process, however it was started.
  static Cluster& single_process();
  // Joins the other ranks. If there are none, it loads no plugin.
  explicit Cluster(
      const StopFlag& stop, const std::function<void()>& before_joining = [] {});

  const Group& all() const { return all_; }
  // Null if this process is alone.
  Watchdog* watchdog() { return watchdog_ ? &*watchdog_ : nullptr; }
  // The ranks that share this one's machine, itself included.
  const std::vector<int>& local_ranks() const { return local_ranks_; }
  // This rank's share of its machine.
  int cores() const;
  // Of the comm plugin and what it was built against.
  const Json& versions() const { return versions_; }

  // Runs `work`. If that throws and there are other ranks, the job ends.
  void guard(const std::function<void()>& work);
  // Waits for the other ranks to come to their end.
  void leave();

 private:
  Cluster() = default;

  TandemCommApi api_{};
  TandemGroup* handle_ = nullptr;
  Group all_;
  std::vector<int> local_ranks_{0};
  Json versions_ = Json::object();
  std::optional<Watchdog> watchdog_;
};

}  // namespace tandem
