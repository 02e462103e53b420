#include "experiment/exported_policy.hpp"

#include "experiment/export.hpp"
#include "experiment/export_settings.hpp"
#include "experiment/task_files.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr size_t kMaxDescriptionBytes = 256 << 20;  // it may hold motion clips

// The installed task that the export names, or else the first that drives the same joints.
std::string find_task(const Section& description) {
  const Catalog catalog;
  const std::string name = description.text("task", "");
  const sdk::Texts joints = description.texts("joints", sdk::kRequired);
  std::string found;
  for (const Provider& provider : catalog.providers("task")) {
    if (provider.offer->name == name) return name;
    const Json driven =
        read_json_object(provider.offer->file).value(Json::json_pointer("/robot/joints"), Json());
    const bool fits =
        std::is_permutation(joints.begin(), joints.end(), driven.begin(), driven.end());
    // Of a robot's tasks, one that walks on flat ground asks least of a policy.
    if (fits && (found.empty() || provider.offer->name.ends_with("_flat")))
      found = provider.offer->name;
  }
  if (found.empty())
    description.reject("joints", "no installed task has these; give one with --task FILE");
  warn(fmt::format("using the task {}, which has the export's joints; --task chooses another",
                   found));
  return found;
}

// The task is the one that a flag names, or that of the run that holds the export, or an installed
// one.
Request choose_task(const fs::path& folder, const Section& description,
                    const std::vector<Layer>& flags) {
  Request request{.flags = flags};
  Config chosen(user_layers(request));
  for (const char* key : {"accelerator", "algorithm"}) {
    if (chosen.root().has(key))
      chosen.root().warn(key, "has no effect on an export, which ONNX Runtime runs on the CPU");
  }
  if (names_task(chosen)) return request;
  const fs::path manifest = fs::weakly_canonical(folder).parent_path() / "manifest.json";
  if (description.has("run") && fs::exists(manifest)) {
    request.recorded = read_run_manifest(manifest);
  } else {
    request.flags.insert(request.flags.begin(),
                         {"the export's task", "", nest({"task"}, find_task(description))});
  }
  return request;
}

// The export's settings go beneath the user's flags.
Request with_export_settings(Request request, const Layer& description) {
  RunConfig config(request);
  const Task task(config.catalog(), config.root().section("task"),
                  config.root().section("physics"));
  const std::vector<Layer> layers =
      export_settings(description, task, config.resolved().at("task"));
  request.flags.insert(request.flags.begin(), layers.begin(), layers.end());
  return request;
}

class ExportedPolicy : public TrainedPolicy {
 public:
  ExportedPolicy(fs::path network, const Layer& description, const Request& request)
      : network_(std::move(network)),
        iteration_(description.values.value("iteration", Json())),
        config_(request),
        settings_(config_.root()),
        task_(config_.catalog(), config_.root().section("task"), config_.root().section("physics")),
        api_(load_actor(config_.catalog().select("actor", "onnx", config_.root(), ""))) {
    check_export_fits(description, task_);
    task_.model.warn_of_fallback();
  }

  const Catalog& catalog() const override { return config_.catalog(); }
  const Task& task() const override { return task_; }
  const RunSettings& settings() const override { return settings_; }
  Json iteration() const override { return iteration_; }

  ActionCallback actor_for(const VectorEnv& env) const override {
    const TandemActorArgs args{sizeof(args), network_.c_str(), env.envs(), task_.actor().width,
                               task_.action_width()};
    const std::shared_ptr<TandemActor> actor = create(api_.close, api_.open, &args);
    return [actor, &env, act = api_.act](const ActionRequest& request) {
      sdk::call(act, actor.get(), request.range, env.observations()[0], env.episode_steps(),
                request.action);
    };
  }

 private:
  fs::path network_;
  Json iteration_;
  RunConfig config_;
  RunSettings settings_;
  Task task_;
  TandemActorApi api_;
};

}  // namespace

bool is_export(const fs::path& path) {
  if (!fs::is_directory(path))
    return path.extension() == ".onnx" || path.filename() == "policy.json";
  return !fs::exists(path / "manifest.json") &&
         (fs::exists(path / "policy.json") || fs::exists(path / "policy.onnx"));
}

std::unique_ptr<TrainedPolicy> open_export(const fs::path& path, const std::vector<Layer>& flags) {
  const fs::path folder = fs::is_directory(path) ? path : fs::absolute(path).parent_path();
  const fs::path file = folder / "policy.json";
  const Layer description{file, folder, read_json_object(file, kMaxDescriptionBytes)};
  Config fields(description);
  fields.root().check_format(kNewestPolicyFormat);
  const Request request = choose_task(folder, fields.root(), flags);
  return std::make_unique<ExportedPolicy>(
      existing_file("the export", path.extension() == ".onnx" ? path : folder / "policy.onnx"),
      description, with_export_settings(request, description));
}

}  // namespace tandem
