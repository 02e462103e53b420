// Running a policy's network on the device, for a group of environments at a time.
#pragma once

#include "env/shards.hpp"
#include "pipeline/learner.hpp"

namespace tandem {

class Inference {
 public:
  // `stream` is the one that the acting thread is bound to. Its work ends before this does.
  Inference(const Device& device, const Learner& learner, TandemStream* stream);

  // Starts on the group's rows. `observations` and the policy's `state` have a row for each
  // environment.
  void begin(const TandemPolicy& policy, int group, TandemRange rows, const float* observations,
             const float* state);
  // Blocks until the group's rows of `outputs` are ready.
  void finish(int group) const;
  const float* outputs() const { return sdk::elements<float>(output_.on_host.tensor()); }

 private:
  // A host buffer and its copy on the device.
  struct Staged {
    Staged(const Device& device, int rows, int width);
    Buffer on_host, on_device;
  };

  // Starts to copy the leading columns of `rows` of `source`. Gives their place on the device.
  sdk::TensorView upload(const Staged& input, TandemRange rows, const float* source,
                         ptrdiff_t stride) const;

  const Device& device_;
  const Learner& learner_;
  TandemStream* stream_;
  Staged observation_, hidden_, output_;
  std::array<Handle<TandemEvent>, Lookahead::kGroups> done_;
};

}  // namespace tandem
