// Running a policy's network on the device, for a group of environments at a time.
#pragma once

#include "env/shards.hpp"
#include "pipeline/learner.hpp"

namespace tandem {

class Inference {
 public:
  // `stream` is the one that the acting thread is bound to. Its work ends before this does.
  Inference(const Device& device, const Learner& learner, TandemStream* stream);

  // Starts on the group's rows of `observations`, which has a row for each environment.
  void begin(const TandemPolicy& policy, int group, TandemRange rows, const float* observations);
  // Blocks until the group's rows of `outputs` are there.
  void finish(int group) const;
  const float* outputs() const { return sdk::elements<float>(output_.tensor()); }

 private:
  const Device& device_;
  const Learner& learner_;
  TandemStream* stream_;
  Buffer input_, input_on_device_, output_on_device_, output_;
  std::array<Handle<TandemEvent>, Lookahead::kGroups> done_;
};

}  // namespace tandem
