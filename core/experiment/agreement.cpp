#include "experiment/agreement.hpp"

#include "cluster/cluster.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

void drop_machine_settings(Json& manifest) {
  manifest.merge_patch(Json::parse(R"({
    "threads": null, "plugin_path": null, "max_seconds": null,
    "accelerator": {"index": null, "graphs": null},
    "pipeline": {"collector_threads": null, "overlap": null, "replay": null, "inference": null}})"));
}

std::string spelt(const Json& object, const std::string& key) {
  return object.contains(key) ? fmt::format("{:.200}", one_line(object.at(key))) : "not set";
}

void require_equal(const Json& first, const Json& own, const std::string& field) {
  Json both = first;
  both.update(own);
  for (const auto& [key, ignored] : both.items()) {
    const Json theirs = first.value(key, Json());
    const Json ours = own.value(key, Json());
    if (theirs.is_object() && ours.is_object()) {
      require_equal(theirs, ours, field + key + ".");
    } else if (theirs != ours) {
      throw bad_input("{}{} is {} here and {} on rank 0; give every rank the same {}", field, key,
                      spelt(own, key), spelt(first, key),
                      field == "versions." ? "plugins and model"
                                           : std::string("manifest and flags, or ") + kTrainApart);
    }
  }
}

}  // namespace

void require_same_request(const Group& all, const Json& given) {
  Json own = given;
  drop_machine_settings(own);
  own.erase("accelerator");
  own.erase("learner");
  own["versions"] = {{"tandem", TANDEM_VERSION}};
  require_equal(Json::parse(all.broadcast(one_line(own))), own, "");
}

void require_same_run(Json first, Json own, bool learns) {
  drop_machine_settings(first);
  drop_machine_settings(own);
  if (!learns) {
    own["accelerator"] = first["accelerator"];
    own["learner"] = first["learner"];
    // What rank 0 alone has loaded is its accelerator, and what this rank alone has is the CPU's.
    Json common;
    for (const auto& [name, version] : own["versions"].items()) {
      if (name != "runtime" && first["versions"].contains(name)) common[name] = version;
    }
    own["versions"] = first["versions"];
    own["versions"].update(common);
  }
  require_equal(first, own, "");
  if (first["task"] != own["task"]) {
    throw bad_input("the task lists its terms in another order than on rank 0; use the same file");
  }
}

}  // namespace tandem
