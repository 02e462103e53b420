// Rollouts from collectors on other ranks, and the collectors' side of that.
//
//   learner to collector   the first cycle, with any state; each version of the policy; nothing,
//                          to end
//   collector to learner   its state; each cycle's rollout; after an iteration's last, its result
//
// A collector waits for exactly the policy version that its cycle needs. It is therefore at most
// `lag` + 1 rollouts ahead of its learner, and no acknowledgements are needed.
#pragma once

#include "cluster/roles.hpp"
#include "pipeline/source.hpp"

namespace tandem {

class RemoteSource : public Source {
 public:
  RemoteSource(const Roles& roles, const Task& task, const Learner& learner);

  Archive start(const StopFlag& /*stop*/) override { return open({}, 0); }
  Archive restore(const Archive& archive, int64_t cycle) override { return open(archive, cycle); }
  std::shared_ptr<const TandemPolicy> publish() override;
  void collect(const TandemPolicy* policy, const Columns& rollout, IterationResult* result,
               const StopFlag& stop) override;
  void shutdown() override { send_to_all(""); }
  std::optional<Traffic> take_traffic() override;

 private:
  Archive open(const Archive& state, int64_t cycle);
  void send_to_all(const std::string& bytes);
  std::string receive(const EnvSlice& slice);
  IterationResult receive_result();

  const Group all_;
  const Task& task_;
  const Learner& learner_;
  const std::vector<EnvSlice> slices_;
  double messages_sent_ = 0, bytes_sent_ = 0;
  std::atomic<double> bytes_received_ = 0;
};

// Collects from `source` for this rank's learner until that shuts down. `learner` has been started,
// and only holds the weights that arrive.
void serve_learner(const Roles& roles, Source& source, Learner& learner, const Device& device,
                   int lag);

}  // namespace tandem
