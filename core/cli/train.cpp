// tandem train
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/wandb.hpp"
#include "experiment/training.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem::cli {
namespace {

void announce_ranks(const Training& training, FILE* stream) {
  const Roles& roles = training.job().roles();
  if (roles.all.ranks() == 1) return;
  std::string line = fmt::format(
      "Ranks: {} learning and {}", roles.learners,
      roles.collectors() == 0 ? "collecting" : fmt::format("{} collecting", roles.collectors()));
  if (roles.learners > 1) {
    line += fmt::format("; each learner has those environments, and sums go through the {}",
                        training.session().learner.peers().sums_on_device() ? "devices" : "hosts");
  }
  print_line(line, stream);
}

// As in "The actor observes 9 values: joint_pos 0:6, command 6:9".
void announce_layout(const Task& task, int index, FILE* stream) {
  const ObservationGroup& group = task.groups[index];
  if (group.source_group != index) return;
  std::vector<std::pair<int, std::string>> parts;
  const auto add = [&](const std::string& label, int column, int width) {
    parts.emplace_back(column, fmt::format(" {} {}:{}", label, column, column + width));
  };
  for (const Term& term : group.terms) add(term.label, term.column, term.width());
  for (const auto& [other, column] : group.included)
    add(task.groups[other].name, column, task.groups[other].width);
  std::sort(parts.begin(), parts.end());
  std::string line = fmt::format("The {} observes {} values:", group.name, group.width);
  for (const auto& part : parts) line.append(&part == parts.data() ? "" : ",").append(part.second);
  print_line(line, stream);
}

void announce(const Training& training, FILE* stream) {
  const Session& session = training.session();
  for (const sdk::Texts& reasons :
       {session.device.skip_reasons(), session.task.model.skip_reasons()}) {
    for (const std::string& reason : reasons) print_line("Passed over " + reason, stream);
  }
  print_line(fmt::format("Training {} with {} on {}; {} environments in {}, seed {}",
                         session.task.name, session.learner.provider().offer->name,
                         session.device.info().description, session.settings.envs,
                         session.task.model.provider().offer->name, session.settings.seed),
             stream);
  announce_ranks(training, stream);
  const PipelineSettings& pipeline = session.pipeline;
  print_line(
      pipeline.collector_threads == 0
          ? fmt::format("Threads: {} learning", pipeline.learner_threads)
          : fmt::format("Threads: {} collecting and {} learning, {}", pipeline.collector_threads,
                        pipeline.learner_threads, pipeline.overlap ? "overlapped" : "in turns"),
      stream);
  for (const int group : {kActorGroup, kCriticGroup}) announce_layout(session.task, group, stream);
  print_line("Run folder: " + training.folder().path().string(), stream);
  for (const std::string& note : training.notes()) print_line(note, stream);
  if (const int64_t iteration = training.progress().iteration; iteration > 0) {
    print_line(fmt::format("Resuming after iteration {}", iteration), stream);
  } else if (training.job().resumes()) {
    print_line("Resuming from the start of the run", stream);
  }
}

// Prints whether the collector or the learner was the bottleneck, and returns the same as JSON.
Json report_limit(const Timings& timings, double seconds, FILE* stream) {
  if (seconds <= 0) return Json::object();
  const double collector = timings.collector_busy() / seconds;
  const double learner = timings.learn / seconds;
  const char* side = collector >= learner ? "collector" : "learner";
  print_line(fmt::format("The {} limited the run: the collector was busy {:.0f}% of the time and "
                         "the learner {:.0f}%",
                         side, 100 * collector, 100 * learner),
             stream);
  return {{"limited_by", side}, {"collector_busy", collector}, {"learner_busy", learner}};
}

int train_and_report(Training& training, const Arguments& arguments) {
  FILE* stream = arguments.json ? stderr : stdout;
  announce(training, stream);
  std::optional<WandbMirror> mirror;
  if (arguments.wandb) mirror.emplace(*arguments.wandb, training.folder().path());

  const RunSettings& settings = training.session().settings;
  const double seconds_before = training.progress().seconds;
  const int ranks = training.job().roles().all.ranks();
  Ending ending{};
  int64_t diverged = 0;
  {
    ProgressLine line(stream, settings.iterations, settings.max_seconds, ranks > 1);
    ending = training.run([&](const Json& metrics) { line.show(metrics); });
    diverged = line.diverged();
  }

  const Progress& progress = training.progress();
  const RunFolder& folder = training.folder();
  const char* outcome = ending == Ending::kFinished    ? "finished"
                        : ending == Ending::kOutOfTime ? "reached its time limit"
                                                       : "stopped";
  print_line(
      fmt::format("Training {} after iteration {}: {} steps in {}, {} diverged\nPolicy: {}",
                  outcome, progress.iteration, progress.env_steps,
                  format_duration(progress.seconds), diverged, folder.export_folder().string()),
      stream);
  if (settings.best && fs::exists(folder.best_record())) {
    const Json best = read_json_object(folder.best_record());
    print_line(fmt::format("Best: {}, of iteration {}, with {} {:.4g}",
                           folder.best_record().replace_extension(".ckpt").string(),
                           best.at("iteration").dump(), settings.best->key,
                           best.at("value").get<double>()),
               stream);
  }
  const std::string& code = training.session().task.user_code;
  const Json limit = report_limit(training.timings(), progress.seconds - seconds_before, stream);
  print_line(
      fmt::format(
          fmt::runtime(ending == Ending::kFinished ? "To score it: tandem eval {}"
                                                   : "To continue: tandem train --resume {}"),
          shell_quote(folder.path()) + (code.empty() ? "" : " --terms " + shell_quote(code))),
      stream);
  if (arguments.json) {
    Json result{{"run", folder.path().string()},
                {"export", folder.export_folder().string()},
                {"device", training.session().device.provider().offer->name},
                {"finished", ending == Ending::kFinished},
                {"iteration", progress.iteration},
                {"env_steps", progress.env_steps},
                {"seconds", progress.seconds},
                {"diverged", diverged},
                {"ranks", ranks}};
    result.update(limit);
    print_result(result, true);
  }
  return ending == Ending::kStopped ? status_after_signal() : 0;
}

// Probing forks, which MPI forbids once it has started. Errors and warnings are dropped here: they
// recur after joining, where all ranks see them.
void probe_before_joining(const Arguments& arguments) {
  divert_warnings([](const std::string& /*message*/) {});
  TandemError ignored{};
  sdk::guard(&ignored, [&] {
    RunConfig config(arguments.request);
    const char* fallback = arguments.run.empty() ? "auto" : "as recorded";
    if (equal_ignoring_case(config.root().section("accelerator").text("plugin", fallback),
                            "auto")) {
      probe_devices_early(config.catalog());
    }
  });
  divert_warnings(nullptr);
  forget_warnings();
}

}  // namespace

int train(const Arguments& arguments) {
  const Controls controls{stop_on_signals(), signalled_again(), arguments.trace};
  const auto resumed =
      arguments.run.empty() ? std::nullopt : std::optional<fs::path>(arguments.run);
  if (arguments.wandb) WandbMirror::check();
  Cluster cluster(controls.stop, [&] { probe_before_joining(arguments); });
  std::optional<int> status;
  cluster.guard([&] {
    auto job = std::make_unique<Job>(cluster, arguments.request, resumed);
    if (!job->roles().learns()) return job->collect();
    Training training(std::move(job), arguments.out, controls);
    if (training.job().roles().is_root()) {
      status = train_and_report(training, arguments);
    } else {
      training.run({});
    }
  });
  cluster.leave();
  // A signal may have come to this rank alone.
  return status.value_or(status_after_signal());
}

}  // namespace tandem::cli
