#include "batch.hpp"
#include "entry.hpp"

struct TandemModel : tandem::simd::Model {
  using Model::Model;
};
struct TandemBatch : tandem::simd::Batch {
  using Batch::Batch;
  static constexpr uint64_t kFurtherCapabilities = 0;
};

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::mujoco::enter<TandemModel, TandemBatch>(*host, error);
}
