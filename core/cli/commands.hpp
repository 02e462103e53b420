// The commands of the tandem program. Each returns its exit status, or throws.
#pragma once

#include <optional>
#include <string>

#include "experiment/run_config.hpp"

namespace tandem::cli {

// What parser.cpp parsed. Flags that stand for manifest fields are in `request`.
struct Arguments {
  Request request;
  std::string run;  // the run to resume, score, show or export
  std::optional<std::filesystem::path> out, trace, video;
  std::vector<std::string> runs;     // to compare
  std::vector<std::string> varied;   // FIELD=JSON_LIST
  int seeds = 0, jobs = 0;           // of a sweep; 0: not given
  std::optional<std::string> wandb;  // a project
  bool web = false;
  bool json = false;
  bool robustness = false;
  std::string format = "tandem";  // of an export
  std::string list = "plugins";
  std::string plugin;  // to check
  std::string model;
  int envs = 0;  // of eval, compare, play and bench; 0: the command's default
  int steps = 50;
  double seconds = 0;  // of play; 0: an episode in a video, and no limit in a window
  bool trajectories = false;
};

int train(const Arguments& arguments);
int sweep(const Arguments& arguments);
int compare(const Arguments& arguments);
int eval(const Arguments& arguments);
int export_run(const Arguments& arguments);
int play(const Arguments& arguments);
int task_new(const Arguments& arguments);
int list(const Arguments& arguments);
int doctor(const Arguments& arguments);
int plugin_check(const Arguments& arguments);
int bench_physics(const Arguments& arguments);
int bench_env(const Arguments& arguments);

}  // namespace tandem::cli
