// A learner's step is hundreds of small operations, and launching them takes a device longer than
// running them. Where the accelerator can, a step that recurs is captured once and then replayed.
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "common/tensors.hpp"

namespace tandem::algos {

class Graphs {
 public:
  // It runs every step as it comes.
  Graphs() = default;
  explicit Graphs(const TandemStartArgs& args);

  // Does what `step` does. The step reads `inputs`, which may be pointed at copies first, and
  // tensors that last as long as this object. It leaves its results in such tensors, in place, and
  // reads nothing back. Its operations depend on `variant` and the inputs' shapes alone.
  void run(int variant, const std::vector<Tensor*>& inputs, const std::function<void()>& step);

 private:
  struct Recording {
    std::vector<int64_t> key;
    int eager_runs = 0;
    std::vector<Tensor> inputs{};
    std::shared_ptr<TandemGraph> graph{};
  };

  Recording& find(int variant, const std::vector<Tensor*>& inputs);
  std::shared_ptr<TandemGraph> capture(const std::function<void()>& step) const;

  TandemAcceleratorApi api_{};
  TandemStream* stream_ = nullptr;
  std::list<Recording> recordings_;  // the latest used first
};

}  // namespace tandem::algos
