#include <numeric>

#include "host/config.hpp"
#include "pipeline/device.hpp"
#include "support/helpers.hpp"

namespace tandem {
namespace {

TEST(CpuDevice, CopiesGathersAndScattersRows) {
  const Catalog catalog;
  Config config({"", "", {{"plugin", "cpu"}}});
  const Device device(catalog, config.root());
  const auto floats = [&](int64_t rows) {
    return Buffer(device, TANDEM_MEMORY_DEVICE, sdk::dtype_of<float>(), {rows, 2});
  };
  const auto read = [&](const Buffer& buffer) {
    std::vector<float> values(buffer.tensor().shape[0] * 2);
    sdk::call(device.api().copy, device.stream(), &buffer.tensor(),
              sdk::TensorView(values.data(), sdk::shape_of(buffer.tensor())).get());
    device.synchronize();
    return values;
  };
  const Buffer table = floats(3);
  const Buffer picked = floats(2);
  const Buffer spread = floats(3);
  std::iota(sdk::elements<float>(table.tensor()), sdk::elements<float>(table.tensor()) + 6, 1);
  std::vector<int64_t> rows{2, 0};
  const sdk::TensorView index(rows);

  const auto gather = [&] {
    sdk::call(device.api().gather, device.stream(), &table.tensor(), index.get(), &picked.tensor());
  };
  gather();
  sdk::call(device.api().scatter, device.stream(), &picked.tensor(), index.get(), &spread.tensor());
  EXPECT_THAT(read(picked), testing::ElementsAre(5, 6, 1, 2));
  EXPECT_THAT(read(spread), testing::ElementsAre(1, 2, 0, 0, 5, 6));
  rows[0] = 3;
  EXPECT_THROW(gather(), sdk::Error);
}

}  // namespace
}  // namespace tandem
