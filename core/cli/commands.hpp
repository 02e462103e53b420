// The commands of the tandem program. Each returns its exit status, or throws.
#pragma once

#include <optional>
#include <string>

#include "experiment/run_config.hpp"

namespace tandem::cli {

// What main.cpp parsed. Flags that stand for manifest fields are in `request`.
struct Arguments {
  Request request;
  std::string run;  // the run to resume, score or export
  std::optional<std::filesystem::path> out, trace;
  bool json = false;
  std::string list = "plugins";
  std::string plugin;  // to check
  std::string model;
  int envs = 0;  // of eval and bench; 0: the command's default
  int steps = 50;
  bool trajectories = false;
};

int train(const Arguments& arguments);
int eval(const Arguments& arguments);
int export_run(const Arguments& arguments);
int list(const Arguments& arguments);
int doctor(const Arguments& arguments);
int plugin_check(const Arguments& arguments);
int bench_physics(const Arguments& arguments);
int bench_env(const Arguments& arguments);

}  // namespace tandem::cli
