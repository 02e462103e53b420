// The buffers that shards write a rollout into, and that the learner reads.
#pragma once

#include <deque>

#include "env/vector_env.hpp"
#include "pipeline/device.hpp"

namespace tandem {

class Rollout {
 public:
  Rollout(const Task& task, const TandemPlan& plan, const Device& device);
  // In host memory, and as much again on a device that has its own.
  static double bytes(const Task& task, const TandemPlan& plan);

  const Transitions& transitions() const { return transitions_; }
  // [steps, envs, extra_width]
  float* extra() const { return sdk::elements<float>(on_host_.extra); }

  // Makes what was written ready in the device's stream. Synchronise before writing again.
  const TandemExperience& upload();

 private:
  const Device& device_;
  std::deque<Buffer> buffers_;
  TandemExperience on_host_ = sdk::sized<TandemExperience>();
  TandemExperience on_device_ = sdk::sized<TandemExperience>();
  std::vector<DLTensor TandemExperience::*> uploads_;
  Transitions transitions_{};
};

}  // namespace tandem
