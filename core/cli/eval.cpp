// tandem eval
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/evaluation.hpp"

namespace tandem::cli {

int eval(const Arguments& arguments) {
  constexpr int kDefaultEnvs = 32;
  const StopFlag& stop = stop_on_signals();
  const auto policy = TrainedPolicy::open(arguments.run, arguments.request.flags, "tandem eval");
  const int envs = arguments.envs > 0 ? arguments.envs : kDefaultEnvs;
  Json result{{"task", policy->task().name}, {"sim", policy->task().model.provider().offer->name}};
  if (!policy->iteration().is_null()) result["iteration"] = policy->iteration();
  result["envs"] = envs;
  result.update(evaluate(*policy, envs, stop));
  print_result(result, arguments.json);
  return 0;
}

}  // namespace tandem::cli
