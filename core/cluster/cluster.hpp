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
  // A cluster of this process only, even under a launcher.
  static Cluster& single_process();
  // Joins the other ranks. If there are none, it loads no plugin.
  explicit Cluster(
      const StopFlag& stop, const std::function<void()>& before_joining = [] {});

  const Group& all() const { return all_; }
  // Null if this process is alone.
  Watchdog* watchdog() { return watchdog_ ? &*watchdog_ : nullptr; }
  // The ranks that share this one's machine, itself included.
  const std::vector<int>& local_ranks() const { return local_ranks_; }
  // The number of cores available to this rank.
  int cores() const;
  // The versions of the comm plugin and its dependencies.
  const Json& versions() const { return versions_; }

  // Runs `work`. If that throws and there are other ranks, the job ends.
  void guard(const std::function<void()>& work);
  // Waits for the other ranks to finish.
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
