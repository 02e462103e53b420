#include "conformance/suite.hpp"
#include "conformance/workbench.hpp"
#include "support/helpers.hpp"

namespace tandem::conformance {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The checks that one offer of a test plugin fails. LibTorch's algorithms are left to tests/cli.
sdk::Texts failures(const std::string& kind, const std::string& name, const Json& settings) {
  const Catalog catalog({TEST_PLUGINS "/delayed_device", TEST_PLUGINS "/odd_physics"});
  Config config;
  const auto [whole, offer] = catalog.select(kind, name, config.root(), "plugin");
  PluginManifest plugin = *whole;
  plugin.offers = {*offer};
  plugin.runtime = "none";
  sdk::Texts failed;
  int checks = 0;
  check_plugin(catalog, plugin, {{"", "", settings, {kind}}},
               [&](const std::string& check, const Outcome& outcome) {
                 ++checks;
                 if (outcome.status != TANDEM_OK && outcome.status != kSkipped)
                   failed.push_back(check.substr(check.find(' ') + 1));
               });
  EXPECT_EQ(checks, kind == "physics" ? 22 : 11);
  return failed;
}

sdk::Texts failures_with(Json settings) {
  settings["copy_ms"] = 2;
  return failures("accelerator", "delayed", settings);
}

sdk::Texts caught_in_physics(const char* fault) {
  ::setenv("TEST_FAULT", fault, 1);
  sdk::Texts failed = failures("physics", "faulty", Json::object());
  ::unsetenv("TEST_FAULT");
  return failed;
}

sdk::Texts caught(const char* fault) { return failures_with({{"fault", fault}}); }

TEST(Conformance, PassesAnAsynchronousDevice) {
  EXPECT_THAT(failures_with(Json::object()), IsEmpty());
}

TEST(Conformance, KeepsToOneThreadWhereTheDeviceAsks) {
  EXPECT_THAT(failures_with({{"one_thread", true}}), IsEmpty());
}

TEST(Conformance, CatchesWrongContents) {
  EXPECT_THAT(caught("no_offset"), ElementsAre("copies"));
  EXPECT_THAT(caught("lost_row"), ElementsAre("gathering rows"));
  EXPECT_THAT(caught("unzeroed"), testing::Contains("allocation"));
}

TEST(Conformance, CatchesWrongOrder) {
  EXPECT_THAT(caught("hasty_host_copy"), testing::Contains("order in a stream"));
  EXPECT_THAT(caught("no_wait"), testing::IsSupersetOf({"events", "buffer reuse under delay"}));
}

TEST(Conformance, GoesOnAfterACrash) {
  EXPECT_THAT(caught("crash"), ElementsAre("running out of memory"));
}

TEST(Conformance, PassesEnginesWithOtherManners) {
  for (const char* name : {"lanes", "bare"}) {
    EXPECT_THAT(failures("physics", name, Json::object()), IsEmpty()) << name;
  }
}

TEST(Conformance, CatchesWrongMechanics) {
  EXPECT_THAT(caught_in_physics("timestep"),
              testing::IsSupersetOf({"free fall", "a pendulum's period"}));
  EXPECT_THAT(caught_in_physics("xyzw"), testing::Contains("a tilted spinning body"));
  EXPECT_THAT(caught_in_physics("no_contacts"), ElementsAre("resting contact"));
  EXPECT_THAT(caught_in_physics("no_servos"), testing::Contains("servos and motors"));
  EXPECT_THAT(caught_in_physics("no_pushes"), ElementsAre("pushes"));
  EXPECT_THAT(caught_in_physics("no_motors"), ElementsAre("motors", "changing a velocity"));
}

TEST(Conformance, CatchesWrongBatches) {
  EXPECT_THAT(caught_in_physics("no_randomisation"),
              AllOf(testing::SizeIs(9), testing::Each(testing::StartsWith("randomising"))));
  EXPECT_THAT(caught_in_physics("reset_stops_all"), ElementsAre("resetting some"));
  EXPECT_THAT(caught_in_physics("no_restore"), ElementsAre("the contract", "saving and restoring"));
  EXPECT_THAT(caught_in_physics("never_diverges"), ElementsAre("the contract", "diverging"));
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
