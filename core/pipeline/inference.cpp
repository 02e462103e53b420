#include "pipeline/inference.hpp"

#include <algorithm>

namespace tandem {

Inference::Staged::Staged(const Device& device, int rows, int width)
    : on_host(device, TANDEM_MEMORY_HOST, sdk::dtype_of<float>(), {rows, width}),
      on_device(device, TANDEM_MEMORY_DEVICE, sdk::dtype_of<float>(), {rows, width}) {}

Inference::Inference(const Device& device, const Learner& learner, TandemStream* stream)
    : device_(device),
      learner_(learner),
      stream_(stream),
      observation_(device, learner.plan().envs, learner.schema().columns().front().width),
      hidden_(device, learner.plan().envs, learner.plan().hidden_width),
      output_(device, learner.plan().envs, learner.plan().inference_width),
      done_{device.create_event(), device.create_event()} {}

sdk::TensorView Inference::upload(const Staged& input, TandemRange rows, const float* source,
                                  ptrdiff_t stride) const {
  const sdk::TensorView from = input.on_host.rows(rows.first, rows.count);
  sdk::TensorView to = input.on_device.rows(rows.first, rows.count);
  const int64_t width = from.get()->shape[1];
  for (int row = 0; row < rows.count; ++row) {
    std::copy_n(source + (rows.first + row) * stride, width,
                sdk::elements<float>(*from) + row * width);
  }
  if (width > 0) device_.copy(stream_, *from, *to);
  return to;
}

void Inference::begin(const TandemPolicy& policy, int group, TandemRange rows,
                      const float* observations, const float* state) {
  const sdk::TensorView observation =
      upload(observation_, rows, observations, observation_.on_host.tensor().shape[1]);
  const sdk::TensorView hidden = upload(hidden_, rows, state, learner_.plan().state_width);
  const sdk::TensorView output = output_.on_device.rows(rows.first, rows.count);
  const TandemInferArgs args{sizeof(args), &device_.info(), *observation, *output, *hidden};
  sdk::call(learner_.api().infer, &policy, &args);
  device_.copy(stream_, *output, *output_.on_host.rows(rows.first, rows.count));
  sdk::call(device_.api().record, stream_, done_[group].get());
}

void Inference::finish(int group) const {
  sdk::call(device_.api().synchronize, done_[group].get());
}

}  // namespace tandem
