#include "conformance/suite.hpp"

#include <set>

#include "conformance/algorithm_checks.hpp"
#include "conformance/device_checks.hpp"
#include "conformance/physics_checks.hpp"
#include "conformance/term_checks.hpp"
#include "conformance/tool_checks.hpp"
#include "conformance/update_check.hpp"
#include "host/files.hpp"

namespace tandem::conformance {
namespace {

constexpr unsigned kCheckSeconds = 300;

// The algorithms that are compatible with this accelerator's runtime.
std::set<std::string> algorithms_for(const Catalog& catalog, const PluginManifest& accelerator) {
  std::set<std::string> names;
  for (const auto& [plugin, offer] : catalog.providers("algorithm")) {
    if (plugin->problem.empty() && plugin->works_with(accelerator.runtime)) {
      names.insert(offer->name);
    }
  }
  return names;
}

// Runs one offer's checks, each in a child process, and reports how they went.
struct Runner {
  bool passes(const std::string& check, const std::function<std::string()>& work) const {
    const Outcome outcome = run_in_child(work, kCheckSeconds);
    report(provider.offer->name + ": " + check, outcome);
    return outcome.status == TANDEM_OK;
  }
  // `work` reads the section of the settings for the offer's kind.
  bool passes(const std::string& check,
              const std::function<std::string(const Section&)>& work) const {
    return passes(check, [&] {
      Config config(settings);
      const Section section = config.root().section(provider.offer->kind);
      config.root().finish();
      return work(section);
    });
  }
  void add_example_and_settings(Config& config) const {
    const auto& [plugin, offer] = provider;
    config.add({plugin->path,
                plugin->path.parent_path(),
                offer->example,
                {offer->kind},
                {"provides", offer->kind, offer->name, "example"}});
    for (const Layer& layer : settings) config.add(layer);
  }

  const Provider provider;
  const std::vector<Layer>& settings;
  const Report& report;
};

void check_physics(const Runner& runner) {
  const TemporaryFolder folder;
  const std::vector<PhysicsCheck> contract{{"the contract", check_contract}};
  for (const auto& checks : {contract, mechanics_checks(), batch_checks()}) {
    for (const PhysicsCheck& check : checks) {
      runner.passes(check.name, [&](const Section& physics) {
        return check.run({runner.provider, physics, folder.path()});
      });
    }
  }
}

void check_algorithm(const Catalog& catalog, const Runner& runner) {
  const PluginManifest* plugin = runner.provider.plugin;
  for (const AlgorithmCheck& check : algorithm_checks()) {
    runner.passes(check.name, [&] {
      Config config;
      runner.add_example_and_settings(config);
      const Section accelerator = config.root().section("accelerator");
      const Section algorithm = config.root().section("algorithm");
      config.root().finish();
      const Device device(catalog.select("accelerator", accelerator.text("plugin", "cpu"),
                                         accelerator, "plugin", plugin->runtime),
                          accelerator);
      device.bind(1);
      check.run([&] { return std::make_unique<Subject>(runner.provider, algorithm, device); });
      return "";
    });
  }
}

void check_accelerator(const Catalog& catalog, const Runner& runner) {
  const Provider& provider = runner.provider;
  const auto passes = [&](const DeviceCheck& check) {
    return runner.passes(check.name, [&](const Section& accelerator) {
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

void check_tool(const Runner& runner, const std::vector<ToolCheck>& checks) {
  for (const ToolCheck& check : checks) {
    runner.passes(check.name, [&] {
      Config config;
      runner.add_example_and_settings(config);
      const Section section = config.root().section(runner.provider.offer->kind);
      config.root().finish();
      check.run(runner.provider, section);
      return "";
    });
  }
}

}  // namespace

void check_plugin(const Catalog& catalog, const PluginManifest& plugin,
                  const std::vector<Layer>& settings, const Report& report) {
  const Outcome loading = try_in_child(plugin);
  report("loading", loading);
  if (loading.status != TANDEM_OK) return;
  for (const Offer& offer : plugin.offers) {
    const Runner runner{{&plugin, &offer}, settings, report};
    if (offer.kind == "physics") check_physics(runner);
    if (offer.kind == "accelerator") check_accelerator(catalog, runner);
    if (offer.kind == "algorithm") check_algorithm(catalog, runner);
    if (offer.kind == "scene" || offer.kind == "draft")
      check_tool(runner, writer_checks(offer.kind));
    if (offer.kind == "viewer") check_tool(runner, viewer_checks());
    if (offer.kind == "actor") check_tool(runner, actor_checks());
    if (offer.kind == "comm") check_tool(runner, comm_checks());
    if (offer.kind != "task" && !is_term_kind(offer.kind)) continue;
    runner.passes(offer.kind == "task" ? "running" : "running in a task", [&] {
      (offer.kind == "task" ? check_task : check_term)(runner.provider, settings);
      return "";
    });
  }
}

}  // namespace tandem::conformance
