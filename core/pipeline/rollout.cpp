#include "pipeline/rollout.hpp"

#include <array>

namespace tandem {
namespace {

using Experience = TandemExperience;

constexpr int kScalar = -1;

struct Column {
  DLTensor Experience::*member;
  int width;
  DLDataType dtype = sdk::dtype_of<float>();
};

std::array<Column, 8> columns(const Task& task, const TandemPlan& plan) {
  return {{{&Experience::observation, task.observation_width()},
           {&Experience::critic_observation, task.critic_observation_width()},
           {&Experience::action, task.action_width()},
           {&Experience::extra, plan.extra_width},
           {&Experience::reward, kScalar},
           {&Experience::end, kScalar, sdk::dtype_of<uint8_t>()},
           {&Experience::next_observation, task.observation_width()},
           {&Experience::next_critic_observation, task.critic_observation_width()}}};
}

}  // namespace

Rollout::Rollout(const Task& task, const TandemPlan& plan, const Device& device) : device_(device) {
  for (const Column& column : columns(task, plan)) {
    std::vector<int64_t> shape{plan.steps, plan.envs};
    if (column.width != kScalar) shape.push_back(column.width);
    const auto allocate = [&](TandemMemory memory) {
      return buffers_.emplace_back(device, memory, column.dtype, shape).tensor();
    };
    on_host_.*column.member = allocate(TANDEM_MEMORY_HOST);
    if (device.info().shares_host_memory != 0) continue;
    on_device_.*column.member = allocate(TANDEM_MEMORY_DEVICE);
    uploads_.push_back(column.member);
  }
  transitions_ = {sdk::elements<float>(on_host_.observation),
                  sdk::elements<float>(on_host_.critic_observation),
                  sdk::elements<float>(on_host_.action),
                  sdk::elements<float>(on_host_.reward),
                  sdk::elements<uint8_t>(on_host_.end),
                  sdk::elements<float>(on_host_.next_observation),
                  sdk::elements<float>(on_host_.next_critic_observation)};
}

double Rollout::bytes(const Task& task, const TandemPlan& plan) {
  double bits = 0;
  for (const Column& column : columns(task, plan))
    bits += std::abs(column.width) * column.dtype.bits;
  return bits / 8 * plan.steps * plan.envs;
}

const TandemExperience& Rollout::upload() {
  for (const auto member : uploads_) {
    sdk::call(device_.api().copy, device_.stream(), &(on_host_.*member), &(on_device_.*member));
  }
  return uploads_.empty() ? on_host_ : on_device_;
}

}  // namespace tandem
