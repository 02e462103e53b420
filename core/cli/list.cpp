// tandem list. It reads manifests only, and loads no plugin.
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "env/term_options.hpp"
#include "host/error.hpp"

namespace tandem::cli {
namespace {

// The `tandem list` category of an offer of this kind.
std::string heading(const std::string& kind) {
  if (kind == "task") return "tasks";
  return is_term_kind(kind) ? "terms" : "plugins";
}

Json entry(const PluginManifest& plugin, const Offer& offer) {
  Json entry{{"name", offer.name},        {"kind", offer.kind},
             {"summary", offer.summary},  {"plugin", plugin.name},
             {"version", plugin.version}, {"manifest", plugin.path.string()}};
  if (!offer.file.empty()) entry["file"] = offer.file.string();
  if (!offer.settings.is_null()) entry["settings"] = offer.settings;
  if (is_term_kind(offer.kind))
    entry["common_settings"] = common_settings(list_of_kind(offer.kind));
  if (!plugin.problem.empty()) entry["problem"] = plugin.problem;
  return entry;
}

// As in: sigma=0.25, target (required)
std::string format_settings(const Json& settings) {
  sdk::Texts parts;
  for (const auto& [key, fallback] : settings.items()) {
    parts.push_back(fallback.is_null() ? key + " (required)" : key + "=" + one_line(fallback));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

int list(const Arguments& arguments) {
  Config words({"list", "", nest({"WHAT"}, arguments.list)});
  const std::string what = words.root().text("WHAT", sdk::kRequired, {"plugins", "tasks", "terms"});

  const Catalog catalog;
  Json entries = Json::array();
  for (const PluginManifest& plugin : catalog.plugins()) {
    const size_t before = entries.size();
    for (const Offer& offer : plugin.offers) {
      if (heading(offer.kind) == what) entries.push_back(entry(plugin, offer));
    }
    // A plugin with no entry so far (it has only terms, or is broken) is listed by its own name.
    if (what == "plugins" && entries.size() == before) {
      entries.push_back(entry(plugin, {plugin.kind, plugin.name, "", ""}));
    }
  }

  if (arguments.json) {
    print_result(entries, true);
    return 0;
  }
  std::map<std::string, Json> common;
  for (const Json& item : entries) {
    if (!item.value("common_settings", Json()).empty())
      common[item["kind"]] = item["common_settings"];
    const std::string note =
        item.contains("problem") ? "BROKEN; run `tandem doctor`" : item.value("summary", "");
    print_line(
        fmt::format("{:<20} {:<12} {}", item.value("name", ""), item.value("kind", ""), note));
    if (item.contains("file")) print_line("  " + item.value("file", ""));
    if (!item.value("settings", Json()).empty())
      print_line("  " + format_settings(item["settings"]));
  }
  for (const auto& [kind, settings] : common) {
    print_line(fmt::format("Every {} also takes {}", kind, format_settings(settings)));
  }
  return 0;
}

}  // namespace tandem::cli
