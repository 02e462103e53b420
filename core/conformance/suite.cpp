#include "conformance/suite.hpp"

#include <set>

#include "conformance/device_checks.hpp"
#include "conformance/physics_checks.hpp"
#include "conformance/update_check.hpp"
#include "host/files.hpp"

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

// Runs `work` on one section of the settings, and reports how that went.
struct Runner {
  bool passes(const Provider& provider, const std::string& check,
              const std::function<std::string(const Section&)>& work) const {
    const Outcome outcome = run_in_child(
        [&] {
          Config config;
          for (const Layer& layer : settings) config.add(layer);
          const Section section = config.root().section(provider.offer->kind);
          config.root().finish();
          return work(section);
        },
        kCheckSeconds);
    report(provider.offer->name + ": " + check, outcome);
    return outcome.status == TANDEM_OK;
  }

  const std::vector<Layer>& settings;
  const Report& report;
};

void check_physics(const Provider& provider, const Runner& runner) {
  const TemporaryFolder folder;
  for (const auto& checks : {mechanics_checks(), batch_checks()}) {
    for (const PhysicsCheck& check : checks) {
      runner.passes(provider, check.name, [&](const Section& physics) {
        return check.run({provider, physics, folder.path()});
      });
    }
  }
}

void check_accelerator(const Catalog& catalog, const Provider& provider, const Runner& runner) {
  const auto passes = [&](const DeviceCheck& check) {
    return runner.passes(provider, check.name, [&](const Section& accelerator) {
      const Device device(provider, accelerator);
      device.bind(1);
      return check.run(device);
    });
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
    const Runner runner{settings, report};
    if (offer.kind == "physics") check_physics({&plugin, &offer}, runner);
    if (offer.kind == "accelerator") check_accelerator(catalog, {&plugin, &offer}, runner);
  }
}

}  // namespace tandem::conformance
