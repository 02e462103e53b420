// All-reduce among the learners of several ranks.
#pragma once

#include <utility>

#include "cluster/group.hpp"
#include "pipeline/device.hpp"

namespace tandem {

// The cost of the all-reduces.
struct SumCost {
  double calls = 0, bytes = 0;
  double seconds = 0;  // on the host, waiting for the slowest rank included
};

class Peers {
 public:
  // Collective. With `device_sums`, the accelerator sums what is on the device, if it can.
  Peers(const Group& learners, const Device& device, bool device_sums);
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;

  // Null if the learner is alone.
  const TandemPeers* table() const { return learners_.ranks() > 1 ? &table_ : nullptr; }
  bool sums_on_device() const { return team_ != nullptr; }
  // The cost since the last call.
  SumCost take_cost() { return std::exchange(cost_, {}); }

 private:
  void form_team();
  void sum(const DLTensor& tensor);
  void sum_through_host(const DLTensor& tensor);

  const Group learners_;
  const Device& device_;
  const TandemPeers table_;
  Handle<TandemTeam> team_{nullptr, nullptr};
  std::optional<Buffer> staging_;
  SumCost cost_;
};

}  // namespace tandem
