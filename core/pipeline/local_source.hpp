// Rollouts from this process's own environments.
#pragma once

#include "pipeline/collector.hpp"
#include "pipeline/pipeline_settings.hpp"
#include "pipeline/source.hpp"

namespace tandem {

class LocalSource : public Source {
 public:
  LocalSource(const Task& task, const Device& device, const Learner& learner,
              const PipelineSettings& settings, const EnvOptions& options,
              const TeacherPolicy* teacher = nullptr);

  Archive start(const StopFlag& stop) override;
  Archive restore(const Archive& archive, int64_t cycle) override;
  std::shared_ptr<const TandemPolicy> publish() override { return learner_.snapshot(); }
  void bind_thread() override;
  void collect(const TandemPolicy* policy, const Columns& rollout, IterationResult* result,
               const StopFlag& stop) override;

 private:
  Archive state() const;

  const Device& device_;
  const Learner& learner_;
  Collector collector_;
  std::optional<Inference> inference_;
  // Declared last, so that its work ends before the buffers are freed. Unused without overlap.
  Handle<TandemStream> inference_stream_{nullptr, nullptr};
};

}  // namespace tandem
