// tandem train
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/training.hpp"
#include "host/error.hpp"

namespace tandem::cli {
namespace {

Training set_up(const Arguments& arguments, const StopFlag& stop) {
  if (arguments.run.empty()) return {arguments.request, arguments.out, stop};
  // A time limit belongs to the command that gave it.
  std::vector<Layer> flags{{"--resume", "", nest({"max_seconds"}, 0)}};
  flags.insert(flags.end(), arguments.request.flags.begin(), arguments.request.flags.end());
  return {RunFolder::open(arguments.run), flags, stop};
}

void announce(const Training& training, FILE* stream) {
  const Session& session = training.session();
  print_line(fmt::format("Training {} with {} on {}; {} environments in {}, {} threads, seed {}",
                         session.task.name, session.learner.provider().offer->name,
                         session.device.info().description, session.settings.envs,
                         session.task.model.provider().offer->name, session.settings.threads,
                         session.settings.seed),
             stream);
  print_line("Run folder: " + training.folder().path().string(), stream);
  if (const int64_t iteration = training.progress().iteration; iteration > 0) {
    print_line(fmt::format("Resuming after iteration {}", iteration), stream);
  }
}

}  // namespace

int train(const Arguments& arguments) {
  FILE* stream = arguments.json ? stderr : stdout;
  Training training = set_up(arguments, stop_on_signals());
  announce(training, stream);

  const RunSettings& settings = training.session().settings;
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
  print_line(fmt::format(fmt::runtime(ending == Ending::kFinished
                                          ? "To score it: tandem eval {}"
                                          : "To continue: tandem train --resume {}"),
                         shell_word(folder.path())),
             stream);
  if (arguments.json) {
    print_result({{"run", folder.path().string()},
                  {"export", folder.export_folder().string()},
                  {"finished", ending == Ending::kFinished},
                  {"iteration", progress.iteration},
                  {"env_steps", progress.env_steps},
                  {"seconds", progress.seconds},
                  {"diverged", diverged}},
                 true);
  }
  return ending == Ending::kStopped ? status_after_signal() : 0;
}

}  // namespace tandem::cli
