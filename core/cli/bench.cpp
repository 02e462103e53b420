// tandem bench
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "env/benchmarks.hpp"
#include "experiment/session.hpp"

namespace tandem::cli {
namespace {

EnvOptions options(const Arguments& arguments, RunConfig& config) {
  constexpr int kDefaultEnvs = 512;
  const RunSettings settings(config.root());
  return {.envs = arguments.envs > 0 ? arguments.envs : kDefaultEnvs,
          .threads = settings.threads,
          .seed = settings.seed,
          .stagger = true};
}

int print(Json result, const Model& model, const EnvOptions& options, bool as_json) {
  model.warn_of_fallback();
  result.update({{"sim", model.provider().offer->name},
                 {"envs", options.envs},
                 {"threads", options.threads}});
  print_result(result, as_json);
  return 0;
}

}  // namespace

int bench_physics(const Arguments& arguments) {
  RunConfig config(arguments.request);
  const EnvOptions chosen = options(arguments, config);
  const Model model(config.catalog(), config.root().section("physics"),
                    existing_file("--model", arguments.model));
  const bool trajectories = arguments.trajectories && arguments.json;
  return print(tandem::bench_physics(model, chosen, trajectories, stop_on_signals()), model, chosen,
               arguments.json);
}

int bench_env(const Arguments& arguments) {
  RunConfig config(arguments.request);
  const EnvOptions chosen = options(arguments, config);
  const Task task(config.catalog(), config.root().section("task"),
                  config.root().section("physics"));
  return print(tandem::bench_env(task, chosen, arguments.steps, stop_on_signals()), task.model,
               chosen, arguments.json);
}

}  // namespace tandem::cli
