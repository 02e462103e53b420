// tandem train
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/training.hpp"
#include "host/error.hpp"

namespace tandem::cli {
namespace {

Training set_up(const Arguments& arguments) {
  const Controls controls{stop_on_signals(), signalled_again(), arguments.trace};
  if (arguments.run.empty()) return {arguments.request, arguments.out, controls};
  return {RunFolder::open(arguments.run), arguments.request.flags, controls};
}

void announce(const Training& training, FILE* stream) {
  const Session& session = training.session();
  for (const sdk::Texts& reasons :
       {session.device.passed_over(), session.task.model.passed_over()}) {
    for (const std::string& reason : reasons) print_line("Passed over " + reason, stream);
  }
  print_line(fmt::format("Training {} with {} on {}; {} environments in {}, seed {}",
                         session.task.name, session.learner.provider().offer->name,
                         session.device.info().description, session.settings.envs,
                         session.task.model.provider().offer->name, session.settings.seed),
             stream);
  const PipelineSettings& pipeline = session.pipeline;
  print_line(fmt::format("Threads: {} collecting and {} learning, {}", pipeline.collector_threads,
                         pipeline.learner_threads, pipeline.overlap ? "overlapped" : "in turns"),
             stream);
  print_line("Run folder: " + training.folder().path().string(), stream);
  if (const int64_t iteration = training.progress().iteration; iteration > 0) {
    print_line(fmt::format("Resuming after iteration {}", iteration), stream);
  }
}

// Shows which side limited the `seconds` of training, and returns the same as fields.
Json report_limit(const Effort& effort, double seconds, FILE* stream) {
  if (seconds <= 0) return Json::object();
  const double collector = effort.collector_busy() / seconds;
  const double learner = effort.learn / seconds;
  const char* side = collector >= learner ? "collector" : "learner";
  print_line(fmt::format("The {} limited the run: the collector was busy {:.0f}% of the time and "
                         "the learner {:.0f}%",
                         side, 100 * collector, 100 * learner),
             stream);
  return {{"limited_by", side}, {"collector_busy", collector}, {"learner_busy", learner}};
}

}  // namespace

int train(const Arguments& arguments) {
  FILE* stream = arguments.json ? stderr : stdout;
  Training training = set_up(arguments);
  announce(training, stream);

  const RunSettings& settings = training.session().settings;
  const double seconds_before = training.progress().seconds;
  Ending ending{};
  int64_t diverged = 0;
  {
    ProgressLine line(stream, settings.iterations, settings.max_seconds);
    ending = training.run([&](const Json& metrics) { line.show(metrics); });
    diverged = line.diverged();
  }

  const Progress& progress = training.progress();
  const RunFolder& folder = training.folder();
  const char* outcome = ending == Ending::kFinished    ? "finished"
                        : ending == Ending::kOutOfTime ? "reached its time limit"
                                                       : "stopped";
  print_line(fmt::format("Training {} after iteration {}: {} steps in {}, {} diverged\nPolicy: {}",
                         outcome, progress.iteration, progress.env_steps,
                         clock_time(progress.seconds), diverged, folder.export_folder().string()),
             stream);
  const Json limit = report_limit(training.effort(), progress.seconds - seconds_before, stream);
  print_line(fmt::format(fmt::runtime(ending == Ending::kFinished
                                          ? "To score it: tandem eval {}"
                                          : "To continue: tandem train --resume {}"),
                         shell_word(folder.path())),
             stream);
  if (arguments.json) {
    Json result{{"run", folder.path().string()},
                {"export", folder.export_folder().string()},
                {"device", training.session().device.provider().offer->name},
                {"finished", ending == Ending::kFinished},
                {"iteration", progress.iteration},
                {"env_steps", progress.env_steps},
                {"seconds", progress.seconds},
                {"diverged", diverged}};
    result.update(limit);
    print_result(result, true);
  }
  return ending == Ending::kStopped ? status_after_signal() : 0;
}

}  // namespace tandem::cli
