// Device graph capture. A gradient step is hundreds of small kernels, so launch
// overhead dominates. Where supported, a recurring step is captured once and then replayed.
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "common/tensors.hpp"

namespace tandem::algos {

class Graphs {
 public:
  // Runs every step eagerly.
  Graphs() = default;
  explicit Graphs(const TandemStartArgs& args);

  // Runs or replays `step`. To be capturable, it must read only `inputs` (which may be redirected
  // to copies) and tensors that live as long as this object, write its results in place into such
  // tensors, and copy nothing back to the host. The operations that it runs may depend only on
  // `variant` and on the inputs' shapes.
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
  std::list<Recording> recordings_;  // most recently used first
};

}  // namespace tandem::algos
