// tandem plugin check
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "conformance/suite.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

namespace tandem::cli {
namespace {

// Finds a plugin by its name, or by that of a device, engine or algorithm that it provides.
const PluginManifest& installed(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> choices;
  for (const PluginManifest& plugin : catalog.plugins()) {
    std::vector names{plugin.name};
    for (const Offer& offer : plugin.offers) {
      if (offer.kind == plugin.kind) names.push_back(offer.name);
    }
    for (const std::string& known : names) {
      if (equal_ignoring_case(known, name)) return plugin;
    }
    choices.insert(choices.end(), names.begin(), names.end());
  }
  throw bad_input("\"{:.200}\" is neither a folder with a {} nor an installed plugin; {}", name,
                  kPluginManifestName, suggest(name, choices));
}

}  // namespace

int plugin_check(const Arguments& arguments) {
  fs::path folder = arguments.plugin;
  if (folder.filename() == kPluginManifestName) folder = fs::absolute(folder).parent_path();
  const bool is_folder = !folder.empty() && fs::is_regular_file(folder / kPluginManifestName);
  const Catalog catalog(is_folder ? sdk::Texts{folder} : sdk::Texts{});
  const PluginManifest& plugin =
      is_folder ? catalog.plugins().front() : installed(catalog, arguments.plugin);

  FILE* stream = arguments.json ? stderr : stdout;
  Json checks = Json::array();
  int failures = 0;
  int skips = 0;
  const auto report = [&](const std::string& name, const Outcome& outcome) {
    // A bad --set flag is the user's error, not a failed check.
    if (outcome.status == TANDEM_BAD_INPUT && outcome.message.starts_with("--set")) {
      throw bad_input("{}", outcome.message);
    }
    const bool skipped = outcome.status == conformance::kSkipped;
    const bool failed = !skipped && outcome.status != TANDEM_OK;
    failures += failed ? 1 : 0;
    skips += skipped ? 1 : 0;
    checks.push_back(
        {{"name", name}, {"passed", !failed}, {"skipped", skipped}, {"remark", outcome.message}});
    print_line(fmt::format("{:<7} {}{}{}",
                           failed    ? "FAILED"
                           : skipped ? "skipped"
                                     : "ok",
                           name, outcome.message.empty() ? "" : "; ", outcome.message),
               stream);
  };
  conformance::check_plugin(catalog, plugin, arguments.request.flags, report);
  print_line(fmt::format("{}: {} passed, {} skipped, {} failed", plugin.name,
                         checks.size() - failures - skips, skips, failures),
             stream);
  if (arguments.json) {
    print_result({{"plugin", plugin.name}, {"passed", failures == 0}, {"checks", checks}}, true);
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace tandem::cli
