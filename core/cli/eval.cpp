// tandem eval
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/evaluation.hpp"

namespace tandem::cli {

int eval(const Arguments& arguments) {
  constexpr int kDefaultEnvs = 32;
  const StopFlag& stop = stop_on_signals();
  const StoredPolicy stored(arguments.run, arguments.request.flags, "tandem eval");
  const int envs = arguments.envs > 0 ? arguments.envs : kDefaultEnvs;
  Json result{{"task", stored.session.task.name},
              {"sim", stored.session.task.model.provider().offer->name},
              {"iteration", stored.checkpoint.progress.iteration},
              {"envs", envs}};
  result.update(evaluate(stored.session, envs, stop));
  print_result(result, arguments.json);
  return 0;
}

}  // namespace tandem::cli
