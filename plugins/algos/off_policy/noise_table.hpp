// Standard normal noise for updates, as views at random offsets into a table that is sampled once.
// A view launches no kernel, and has the same values on every device.
#pragma once

#include "common/tensors.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

class NoiseTable {
 public:
  // No view has more than `largest` values.
  NoiseTable(int64_t largest, sdk::Random random, at::Device device)
      : values_(generate({kOffsets + largest}, [&] { return random.normal(); }).to(device)) {}

  Tensor like(const Tensor& other, sdk::Random& random) const {
    return values_.narrow(0, random.below(kOffsets), other.numel()).view(other.sizes());
  }

 private:
  // The table's mean is then within about 0.001 of 0.
  static constexpr int64_t kOffsets = 1 << 20;

  Tensor values_;
};

}  // namespace tandem::algos
