#include "batch.hpp"
#include "entry.hpp"

struct TandemModel : tandem::mujoco::Model {
  using Model::Model;
  static int lanes() { return 1; }
};
struct TandemBatch : tandem::mujoco::Batch {
  using Batch::Batch;
  static constexpr uint64_t kFurtherCapabilities = TANDEM_PHYSICS_SENSORS;
};

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::mujoco::enter<TandemModel, TandemBatch>(*host, error);
}
