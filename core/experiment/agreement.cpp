#include "experiment/agreement.hpp"

#include "cluster/cluster.hpp"
#include "experiment/changes.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

void drop_machine_settings(Json& manifest) {
  manifest.merge_patch(Json::parse(R"({
    "threads": null, "plugin_path": null, "max_seconds": null,
    "accelerator": {"index": null, "graphs": null},
    "pipeline": {"collector_threads": null, "overlap": null, "replay": null, "inference": null}})"));
}

void require_equal(const Json& first, const Json& own) {
  const std::vector<Change> changes = find_changes(first, own);
  if (changes.empty()) return;
  const auto& [field, theirs, ours] = changes.front();
  throw bad_input("{} is {} here and {} on rank 0; give every rank the same {}", field,
                  format_setting(ours), format_setting(theirs),
                  field.starts_with("versions.")
                      ? "plugins and model"
                      : std::string("manifest and flags, or ") + kIndependentRunsHint);
}

}  // namespace

void require_same_request(const Group& all, const Json& given) {
  Json own = given;
  drop_machine_settings(own);
  own.erase("accelerator");
  own.erase("learner");
  own["versions"] = {{"tandem", TANDEM_VERSION}};
  require_equal(Json::parse(all.broadcast(one_line(own))), own);
}

void require_same_run(Json first, Json own, bool learns) {
  drop_machine_settings(first);
  drop_machine_settings(own);
  if (!learns) {
    own["accelerator"] = first["accelerator"];
    own["learner"] = first["learner"];
    // Compare only the plugins that both ranks loaded. The others are their accelerators.
    Json common;
    for (const auto& [name, version] : own["versions"].items()) {
      if (name != "runtime" && first["versions"].contains(name)) common[name] = version;
    }
    own["versions"] = first["versions"];
    own["versions"].update(common);
  }
  require_equal(first, own);
  if (first["task"] != own["task"]) {
    throw bad_input("the task lists its terms in another order than on rank 0; use the same file");
  }
}

}  // namespace tandem
