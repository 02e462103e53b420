#include "experiment/teacher.hpp"

#include "experiment/changes.hpp"
#include "experiment/run_folder.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kManifest = "teacher/manifest";
constexpr const char* kGroupWidths = "teacher/group_widths";

Json manifest_in(const Archive& teacher) { return Json::parse(teacher.at(kManifest).bytes); }

// A group's terms in the order of their columns. Those of included groups get longer labels.
void append_terms(const Json& groups, const std::string& name, const std::string& prefix,
                  Json& terms) {
  for (const auto& [label, entry] : groups.at(name).items()) {
    if (entry.contains("term")) {
      terms[prefix + label] = entry;
    } else if (prefix.find(label + ":") == std::string::npos) {
      append_terms(groups, label, prefix + label + ":", terms);
    }
  }
}

// Refuses the first difference that changes what the teacher's inputs or actions mean.
void check_fit(const Session& session, const Archive& teacher, int group) {
  const Json theirs = manifest_in(teacher);
  const Json ours = session.manifest();
  const auto difference = [&](std::string field) {
    const Json::json_pointer path(field);
    std::replace(field.begin(), field.end(), '/', '.');
    // A value for each joint is recorded as a list, or by name.
    const auto listed = [&](const Json& manifest) {
      const Json value = manifest.value(path, Json());
      return value.is_object() ? Json(std::vector<Json>(value.begin(), value.end())) : value;
    };
    return Change{field.substr(1), listed(theirs), listed(ours)};
  };
  for (const char* field :
       {"/task/robot/joints", "/task/control_dt", "/task/action/term", "/task/action/scale"}) {
    const auto [name, then, now] = difference(field);
    if (then == now) continue;
    throw bad_input(
        "the teacher {} does not fit the task: it was trained with another {}; set it as it was, "
        "or "
        "give the teacher's task with --task.\n  teacher: {}\n  now:     {}",
        teacher.origin, name, format_setting(then), format_setting(now));
  }
  const Signature signature(session.task, theirs.at("algorithm"),
                            session.task.groups[group].layout);
  const std::string problem = signature.mismatch(teacher, Signature::Network::kActor);
  if (!problem.empty()) throw bad_input("the teacher {}", problem);
  for (const char* field : {"/task/robot/kp", "/task/robot/kd"}) {
    if (const Change change = difference(field); change.before != change.after) {
      warn("the teacher was trained with other gains, and may act badly: " + change.text());
    }
  }
}

// The spaces of the teacher's own run, as far as its policy depends on them.
Spaces teacher_spaces(const Session& session, const Archive& teacher, int group) {
  check_fit(session, teacher, group);
  const Spaces own = Spaces::of(session.task);
  Spaces spaces{{own.groups[group]}, own.action};
  spaces.control_dt = own.control_dt;
  spaces.groups[kActorGroup].name = "actor";
  spaces.groups[kActorGroup].source_group = kActorGroup;
  const Json widths = Json::parse(teacher.at(kGroupWidths).bytes);
  for (const auto& [name, width] : widths.items()) {
    spaces.groups.push_back({name, width, static_cast<int>(spaces.groups.size())});
  }
  return spaces;
}

Layer teacher_algorithm(const Archive& teacher) {
  Json algorithm = manifest_in(teacher).at("algorithm");
  drop_mirror_settings(algorithm);
  return {"the teacher " + teacher.origin, "", nest({"algorithm"}, algorithm)};
}

Handle<TandemPolicy> load_policy(Learner& learner, const Archive& teacher) {
  learner.start();
  learner.load(teacher, TANDEM_PART_POLICY);
  return learner.snapshot();
}

}  // namespace

std::string read_teacher(const fs::path& source) {
  if (source.filename() == kTeacherFile) return read_file(source);
  const RunFolder run = RunFolder::open(source);
  auto [progress, archive] = run.read_checkpoint("tandem train --teacher");
  const Json manifest = read_json_object(run.manifest());
  Archive kept = Signature::stored_in(archive);
  kept.put_text(kManifest, one_line(manifest));

  // A group that aliases another, or that was not computed, has no stored values.
  Json widths{{"critic", archive.width("env/" + stored_group_name("actor"))}};
  for (const auto& [name, terms] : manifest.at("task").at("observations").items()) {
    const std::string values = "env/" + stored_group_name(name);
    if (name != "actor" && archive.tensors.contains(values)) widths[name] = archive.width(values);
  }
  kept.put_text(kGroupWidths, one_line(widths));
  for (auto& [name, tensor] : archive.tensors) {
    if (name.starts_with("learner/")) kept.tensors[name] = std::move(tensor);
  }
  return encode_checkpoint({progress, std::move(kept)});
}

Layer teacher_observations(const std::string& stored, const std::string& origin) {
  const Json manifest = manifest_in(decode_checkpoint(stored, origin).archive);
  Json terms = Json::object();
  append_terms(manifest.at("task").at("observations"), "actor", "", terms);
  return {.origin = fmt::format("the teacher {} does not fit the task", origin),
          .folder = "",
          .values = terms,
          .mount = {"task", "observations", kTeacherGroup},
          .field_prefix = {"task", "observations", "actor"}};
}

Teacher::Teacher(const Session& session, std::string stored, const std::string& origin)
    : stored_(std::move(stored)),
      archive_(decode_checkpoint(stored_, origin).archive),
      group_(session.task.find_group(kTeacherGroup)),
      config_(teacher_algorithm(archive_)),
      learner_(session.config.catalog(), config_.root().section("algorithm"),
               teacher_spaces(session, archive_, group_), session.device,
               {manifest_in(archive_).value("preset", "default"), 0,
                manifest_in(archive_).value("envs", 0)}),
      handle_(load_policy(learner_, archive_)),
      policy_{learner_, *handle_, group_} {}

void Teacher::store(const fs::path& run) const { write_atomically(run / kTeacherFile, stored_); }

}  // namespace tandem
