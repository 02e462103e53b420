#include "common/graphs.hpp"

#include "tandem/sdk/sized.hpp"

namespace tandem::algos {
namespace {

// Libraries choose kernels and make workspaces in their first calls, which a capture forbids.
constexpr int kEagerRuns = 2;
// An LRU limit: diverged steps give minibatches of odd sizes, which seldom recur.
constexpr size_t kMaxRecordings = 6;

}  // namespace

Graphs::Graphs(const TandemStartArgs& args) : stream_(args.stream) {
  // No capture with several learners, since their all-reduce may pass through the host.
  if (args.accelerator != nullptr && args.peers == nullptr) api_ = sdk::upgrade(args.accelerator);
}

Graphs::Recording& Graphs::find(int variant, const std::vector<Tensor*>& inputs) {
  std::vector<int64_t> key{variant};
  for (const Tensor* input : inputs) {
    key.insert(key.end(), input->sizes().begin(), input->sizes().end());
  }
  const auto known = std::find_if(recordings_.begin(), recordings_.end(),
                                  [&](const Recording& one) { return one.key == key; });
  if (known != recordings_.end()) {
    recordings_.splice(recordings_.begin(), recordings_, known);
  } else {
    if (recordings_.size() == kMaxRecordings) recordings_.pop_back();
    recordings_.push_front({key});
  }
  return recordings_.front();
}

std::shared_ptr<TandemGraph> Graphs::capture(const std::function<void()>& step) const {
  const auto body = [](void* context, TandemError* error) {
    return sdk::guard_torch(error, *static_cast<const std::function<void()>*>(context));
  };
  TandemGraph* graph = nullptr;
  try {
    sdk::call(api_.capture, stream_, +body, const_cast<std::function<void()>*>(&step), &graph);
  } catch (const sdk::Error& problem) {
    throw sdk::Error(
        problem.status(),
        std::string("capturing a step failed; accelerator.graphs=false does without: ") +
            problem.what());
  }
  return {graph, api_.destroy_graph};
}

void Graphs::run(int variant, const std::vector<Tensor*>& inputs,
                 const std::function<void()>& step) {
  if (api_.capture == nullptr) return step();
  Recording& recording = find(variant, inputs);
  if (recording.eager_runs < kEagerRuns) {
    ++recording.eager_runs;
    return step();
  }
  if (recording.graph) {
    for (size_t i = 0; i < inputs.size(); ++i) recording.inputs[i].copy_(*inputs[i]);
  } else {
    recording.inputs.clear();
    for (Tensor* input : inputs) *input = recording.inputs.emplace_back(input->clone());
    recording.graph = capture(step);
  }
  sdk::call(api_.replay, stream_, recording.graph.get());
}

}  // namespace tandem::algos
