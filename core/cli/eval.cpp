// tandem eval
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/npz.hpp"
#include "cli/signals.hpp"
#include "experiment/evaluation.hpp"
#include "experiment/robustness.hpp"

namespace tandem::cli {
namespace {

// As in "survived 1  linear_error 0.052".
std::string format_scores(const Json& scores) {
  std::string text;
  for (const auto& [name, value] : scores.items()) {
    if (name == "level" || name == "sim") continue;
    text +=
        fmt::format("  {} {}", name.substr(name.find('/') + 1),
                    value.is_number() ? fmt::format("{:.3f}", value.get<double>()) : value.dump());
  }
  return text;
}

void print_robustness(const Json& report) {
  const Json& second = report["second_engine"];
  print_line("");
  print_line(
      fmt::format("As above, in {}:{}", second["sim"].get<std::string>(), format_scores(second)));
  print_line("With no randomisation:" + format_scores(report["nominal"]));
  if (report["sweeps"].empty()) print_line("It fails with no flaw, so none was tried.");
  for (const auto& [name, sweep] : report["sweeps"].items()) {
    const bool fails = !sweep["fails_at"].is_null();
    print_line("");
    print_line(
        fmt::format("{}: {} {} {}", name, fails ? "begins to fail at" : "still survives at",
                    (fails ? sweep["fails_at"] : sweep["levels"].back()["level"]).get<double>(),
                    sweep["unit"].get<std::string>()));
    for (const Json& scores : sweep["levels"]) {
      print_line(fmt::format("  {:<6}{}", scores["level"].get<double>(), format_scores(scores)));
    }
  }
  constexpr const char* kRow = "{:<28} {:>16} {:>9} {:>16} {:>16}";
  print_line("");
  print_line(fmt::format(kRow, "Peak / limit", "torque", "at limit", "speed", "power"));
  for (const auto& [joint, load] : report["motors"].items()) {
    const auto beside_limit = [&load = load](const std::string& quantity) {
      const double limit = load[quantity + "_limit"];
      return fmt::format("{:.1f} / {}", load["peak_" + quantity].get<double>(),
                         std::isinf(limit) ? "none" : fmt::format("{:.1f}", limit));
    };
    print_line(fmt::format(kRow, joint, beside_limit("torque"),
                           fmt::format("{:.1f}%", 100 * load["saturated"].get<double>()),
                           beside_limit("speed"), beside_limit("power")));
  }
}

}  // namespace

int eval(const Arguments& arguments) {
  if (arguments.out) check_output_file("--trajectories", *arguments.out, ".npz");
  const StopFlag& stop = stop_on_signals();
  const auto open = [&](const std::vector<Layer>& changes) {
    std::vector<Layer> flags = arguments.request.flags;
    flags.insert(flags.end(), changes.begin(), changes.end());
    return TrainedPolicy::open(arguments.run, flags, "tandem eval");
  };
  const auto policy = open({});
  Json result = describe_and_evaluate(*policy, arguments.envs, stop);
  const int envs = result.at("envs");
  if (arguments.out) {
    const Task& task = policy->task();
    write_npz(*arguments.out, record_trajectories(*policy, envs, task.episode_steps, stop),
              task.control_dt);
    result["trajectories"] = arguments.out->string();
  }
  const Json report = arguments.robustness
                          ? robustness(*policy, arguments.request.flags, open, envs, stop)
                          : Json();
  if (arguments.robustness && arguments.json) result["robustness"] = report;
  print_result(result, arguments.json);
  if (arguments.robustness && !arguments.json) print_robustness(report);
  return 0;
}

}  // namespace tandem::cli
