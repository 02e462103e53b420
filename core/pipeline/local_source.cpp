#include "pipeline/local_source.hpp"

namespace tandem {

LocalSource::LocalSource(const Task& task, const Device& device, const Learner& learner,
                         const PipelineSettings& settings, const EnvOptions& options,
                         const TeacherPolicy* teacher)
    : device_(device), learner_(learner), collector_(task, learner, options, teacher) {
  if (!settings.infers_on_device) return;
  if (settings.overlap) inference_stream_ = device.create_stream();
  inference_.emplace(device, learner, settings.overlap ? inference_stream_.get() : device.stream());
}

Archive LocalSource::state() const {
  Archive archive;
  collector_.save(archive);
  return archive;
}

Archive LocalSource::start(const StopFlag& stop) {
  collector_.env().start(stop);
  return state();
}

Archive LocalSource::restore(const Archive& archive, int64_t /*cycle*/) {
  collector_.restore(archive);
  return state();
}

void LocalSource::bind_thread() {
  if (inference_) sdk::call(device_.api().bind_thread, inference_stream_.get(), 1);
}

void LocalSource::collect(const TandemPolicy* policy, const Columns& rollout,
                          IterationResult* result, const StopFlag& stop) {
  collector_.collect(*policy, rollout, inference_ ? &*inference_ : nullptr, stop);
  if (result == nullptr) return;
  result->stats = collector_.env().take_stats();
  collector_.save(result->state);
}

}  // namespace tandem
