// tandem doctor
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/error.hpp"
#include "host/loader.hpp"
#include "host/machine.hpp"

namespace tandem::cli {
namespace {

Json examine(const Catalog& catalog) {
  Json report{{"version", TANDEM_VERSION},     {"abi", abi_version()},
              {"cores", available_cores()},    {"memory", format_bytes(available_memory())},
              {"searched", catalog.folders()}, {"plugins", Json::array()},
              {"missing", Json::array()}};
  std::vector<std::string> working;
  for (const PluginManifest& plugin : catalog.plugins()) {
    const Outcome trial = try_in_child(plugin);
    const char* state = trial.status == TANDEM_OK            ? "ok"
                        : trial.status == TANDEM_UNSUPPORTED ? "absent"
                                                             : "broken";
    if (trial.status == TANDEM_OK) working.push_back(plugin.kind);
    report["plugins"].push_back({{"name", plugin.name},
                                 {"version", plugin.version},
                                 {"manifest", plugin.path.string()},
                                 {"built_against", plugin.built_against},
                                 {"state", state},
                                 {"problem", trial.message}});
  }
  for (const char* kind : {"physics", "terms", "accelerator", "algorithm"}) {
    if (std::count(working.begin(), working.end(), kind) == 0) report["missing"].push_back(kind);
  }
  return report;
}

void print_report(const Json& report) {
  print_line(fmt::format("Tandem {}, plugin ABI {}; {} cores, {} of memory available",
                         report.value("version", ""), report.value("abi", ""),
                         report.value("cores", 0), report.value("memory", "")));
  for (const Json& folder : report.at("searched"))
    print_line("Searched " + folder.get<std::string>());
  for (const Json& plugin : report.at("plugins")) {
    const std::string problem = plugin.value("problem", "");
    const std::string state = plugin.value("state", "");
    std::string line = fmt::format("{:<7} {} {}", state == "broken" ? "BROKEN" : state,
                                   plugin.value("name", ""), plugin.value("version", ""));
    for (const auto& [library, version] : plugin.at("built_against").items()) {
      line += fmt::format(", {} {}", library, version.get<std::string>());
    }
    print_line(line);
    if (!problem.empty()) print_line("        " + problem);
  }
  for (const Json& kind : report.at("missing")) {
    print_line(
        fmt::format("MISSING a working {} plugin; build one, or add its folder to "
                    "TANDEM_PLUGIN_PATH",
                    kind.get<std::string>()));
  }
  if (report.at("missing").empty()) print_line("Ready to train.");
}

}  // namespace

// Fails only if a required kind of plugin is missing. Other broken plugins are just reported.
int doctor(const Arguments& arguments) {
  const Json report = examine(Catalog());
  if (arguments.json) {
    print_result(report, true);
  } else {
    print_report(report);
  }
  return report.at("missing").empty() ? 0 : 1;
}

}  // namespace tandem::cli
