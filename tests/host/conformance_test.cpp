#include "conformance/suite.hpp"
#include "conformance/workbench.hpp"
#include "support/helpers.hpp"

namespace tandem::conformance {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The checks that the delayed device fails. LibTorch's algorithms are left to tests/cli.
std::vector<std::string> failures_with(Json settings) {
  const Catalog catalog({TEST_PLUGINS "/delayed_device"});
  PluginManifest plugin = catalog.plugins().front();
  plugin.runtime = "none";
  settings["copy_ms"] = 2;
  std::vector<std::string> failed;
  int checks = 0;
  check_plugin(catalog, plugin, {{"", "", settings, {"accelerator"}}},
               [&](const std::string& check, const Outcome& outcome) {
                 ++checks;
                 if (outcome.status != TANDEM_OK)
                   failed.push_back(check.substr(check.find(' ') + 1));
               });
  EXPECT_EQ(checks, 10);
  return failed;
}

std::vector<std::string> caught(const char* fault) { return failures_with({{"fault", fault}}); }

TEST(Conformance, PassesAnAsynchronousDevice) {
  EXPECT_THAT(failures_with(Json::object()), IsEmpty());
}

TEST(Conformance, KeepsToOneThreadWhereTheDeviceAsks) {
  EXPECT_THAT(failures_with({{"one_thread", true}}), IsEmpty());
}

TEST(Conformance, CatchesWrongContents) {
  EXPECT_THAT(caught("no_offset"), ElementsAre("copies"));
  EXPECT_THAT(caught("lost_row"), ElementsAre("gather and scatter"));
  EXPECT_THAT(caught("unzeroed"), testing::Contains("allocation"));
}

TEST(Conformance, CatchesWrongOrder) {
  EXPECT_THAT(caught("hasty_host_copy"), testing::Contains("order in a stream"));
  EXPECT_THAT(caught("no_wait"), testing::IsSupersetOf({"events", "buffer reuse under delay"}));
}

TEST(Conformance, GoesOnAfterACrash) {
  EXPECT_THAT(caught("crash"), ElementsAre("running out of memory"));
}

TEST(DelayedDevice, CatchesABufferWrittenTooEarly) {
  const Catalog catalog({TEST_PLUGINS});
  Config config({"", "", {{"plugin", "delayed"}, {"copy_ms", 50}}});
  const Device device(catalog, config.root());
  Workbench bench(device);
  const Buffer& source = bench.buffer(TANDEM_MEMORY_HOST);
  bench.delay(device.stream());
  bench.copy(device.stream(), source, bench.buffer(TANDEM_MEMORY_DEVICE));
  poke(source, pattern(source, 1));
  EXPECT_THAT([&] { device.synchronize(); },
              testing::ThrowsMessage<sdk::Error>(HasSubstr("written before its copy had run")));
}

}  // namespace
}  // namespace tandem::conformance
