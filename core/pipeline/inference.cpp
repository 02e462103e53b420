#include "pipeline/inference.hpp"

#include <algorithm>

namespace tandem {
namespace {

Buffer rows_of_floats(const Device& device, TandemMemory memory, const Learner& learner,
                      int width) {
  return {device, memory, sdk::dtype_of<float>(), {learner.plan().envs, width}};
}

}  // namespace

Inference::Inference(const Device& device, const Learner& learner, TandemStream* stream)
    : device_(device),
      learner_(learner),
      stream_(stream),
      input_(rows_of_floats(device, TANDEM_MEMORY_HOST, learner, learner.widths().observation)),
      input_on_device_(
          rows_of_floats(device, TANDEM_MEMORY_DEVICE, learner, learner.widths().observation)),
      output_on_device_(
          rows_of_floats(device, TANDEM_MEMORY_DEVICE, learner, learner.plan().inference_width)),
      output_(rows_of_floats(device, TANDEM_MEMORY_HOST, learner, learner.plan().inference_width)),
      done_{device.create_event(), device.create_event()} {}

void Inference::begin(const TandemPolicy& policy, int group, TandemRange rows,
                      const float* observations) {
  const auto part = [&](const Buffer& buffer) { return buffer.rows(rows.first, rows.count); };
  const int64_t width = learner_.widths().observation;
  std::copy_n(observations + rows.first * width, rows.count * width,
              sdk::elements<float>(*part(input_)));
  const sdk::TensorView input = part(input_on_device_);
  const sdk::TensorView output = part(output_on_device_);
  device_.copy(stream_, *part(input_), *input);
  const TandemInferArgs args{sizeof(args), &device_.info(), *input, *output};
  sdk::call(learner_.api().infer, &policy, &args);
  device_.copy(stream_, *output, *part(output_));
  sdk::call(device_.api().record, stream_, done_[group].get());
}

void Inference::finish(int group) const {
  sdk::call(device_.api().synchronize, done_[group].get());
}

}  // namespace tandem
