#include "conformance/suite.hpp"

#include <set>

#include "conformance/device_checks.hpp"
#include "conformance/update_check.hpp"

namespace tandem::conformance {
namespace {

constexpr unsigned kCheckSeconds = 300;

// Those that can be paired with this accelerator.
std::set<std::string> algorithms_for(const Catalog& catalog, const PluginManifest& accelerator) {
  std::set<std::string> names;
  for (const auto& [plugin, offer] : catalog.providers("algorithm")) {
    if (plugin->problem.empty() && plugin->works_with(accelerator.runtime)) {
      names.insert(offer->name);
    }
  }
  return names;
}

void check_accelerator(const Catalog& catalog, const Provider& provider,
                       const std::vector<Layer>& settings, const Report& report) {
  const auto passes = [&](const DeviceCheck& check) {
    const Outcome outcome = run_in_child(
        [&] {
          Config config;
          for (const Layer& layer : settings) config.add(layer);
          const Section accelerator = config.root().section("accelerator");
          config.root().finish();
          const Device device(provider, accelerator);
          device.bind(1);
          return check.run(device);
        },
        kCheckSeconds);
    report(provider.offer->name + ": " + check.name, outcome);
    return outcome.status == TANDEM_OK;
  };
  if (!passes({"opening", check_description})) return;
  for (const DeviceCheck& check : device_checks()) passes(check);
  for (const std::string& algorithm : algorithms_for(catalog, *provider.plugin)) {
    passes({"updates of " + algorithm,
            [&](const Device& device) { return check_updates(catalog, device, algorithm); }});
  }
}

}  // namespace

void check_plugin(const Catalog& catalog, const PluginManifest& plugin,
                  const std::vector<Layer>& settings, const Report& report) {
  const Outcome loading = try_in_child(plugin);
  report("loading", loading);
  if (loading.status != TANDEM_OK) return;
  for (const Offer& offer : plugin.offers) {
    if (offer.kind == "accelerator")
      check_accelerator(catalog, {&plugin, &offer}, settings, report);
  }
}

}  // namespace tandem::conformance
