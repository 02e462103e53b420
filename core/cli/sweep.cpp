// tandem sweep
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/changes.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/sweep_grid.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"

namespace tandem::cli {
namespace {

// The sweep's folder, with a record of the settings that its runs share and of those that finished.
class SweepFolder {
 public:
  SweepFolder(fs::path path, const Json& shared)
      : path_(std::move(path)), record_{{"settings", shared}, {"finished", Json::array()}} {
    make_folders(path_, "--out");
    if (!lock_.emplace(path_, O_RDONLY).try_lock())
      throw bad_input("{} is in use by another sweep; stop that one first", path_.string());
    if (!fs::exists(file()) && !fs::is_empty(path_))
      throw bad_input("{} holds files, and no sweep; choose another --out", path_.string());
    if (std::distance(fs::directory_iterator(path_), {}) > 1) {
      record_ = read_json_object(file(), SIZE_MAX);
      if (const auto changes = find_changes(record_.at("settings"), shared); !changes.empty()) {
        throw bad_input(
            "{} holds a sweep with other settings ({}); repeat its flags, or choose another --out",
            path_.string(), changes.front().text());
      }
    }
    write_atomically(file(), pretty(record_));
  }

  fs::path operator/(const std::string& name) const { return path_ / name; }
  bool is_finished(const std::string& name) const {
    const Json& names = record_.at("finished");
    return std::find(names.begin(), names.end(), name) != names.end() && fs::exists(path_ / name);
  }
  void mark_finished(const std::string& name) {
    record_["finished"].push_back(name);
    write_atomically(file(), pretty(record_));
  }

 private:
  // Hidden, so that DIR/* is the runs.
  fs::path file() const { return path_ / ".sweep.json"; }

  fs::path path_;
  Json record_;
  std::optional<File> lock_;
};

// Unlike a Config, this keeps the nulls.
Json merged_settings(const std::vector<Layer>& layers) {
  Json merged = Json::object();
  for (const Layer& layer : layers) merged.update(layer.values, /*merge_objects=*/true);
  return merged;
}

// `train`'s, for a new run or for one that was interrupted.
Arguments run_arguments(Arguments arguments, const SweepRun& run, const fs::path& folder,
                        int threads) {
  Request& request = arguments.request;
  arguments.json = false;
  request.set("the sweep", "threads", std::to_string(threads));
  if (fs::exists(folder / "manifest.json")) {
    arguments.run = folder;
    arguments.out.reset();
    request.manifest.reset();
    std::erase_if(request.flags, [](const Layer& flag) {
      return !flag.values.contains("terms") && !flag.values.contains("threads");
    });
    return arguments;
  }
  arguments.out = folder;
  for (const auto& [field, value] : run.settings.items())
    request.set("--vary", field, one_line(value));
  return arguments;
}

// A fork, which is safe since the sweep itself starts no thread and loads no plugin.
pid_t start_training(const Arguments& arguments, const fs::path& log) {
  const std::string parent = std::to_string(::getpid());
  write_atomically(log, "");
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw failure("cannot start a run: {}", std::strerror(errno));
  if (child > 0) return child;
  // It gets each signal once, from the sweep, and it saves and stops if the sweep is killed.
  ::setpgid(0, 0);
  ::setenv("TANDEM_PARENT", parent.c_str(), 1);
  ::setenv("TANDEM_COMM", "none", 1);
  const int output = ::open(log.c_str(), O_WRONLY | O_CLOEXEC);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(output, stream);
  ::_exit(report_errors([&] { return train(arguments); }));
}

class Sweep {
 public:
  Sweep(const Arguments& arguments, std::vector<SweepRun> runs, const Json& shared, int cores)
      : arguments_(arguments),
        runs_(std::move(runs)),
        folder_(*arguments.out, shared),
        jobs_(std::min<size_t>(arguments.jobs > 0 ? arguments.jobs : cores, runs_.size())),
        threads_(std::max(cores / static_cast<int>(jobs_), 1)),
        stream_(arguments.json ? stderr : stdout) {
    for (const SweepRun& run : runs_) {
      results.push_back({{"run", (folder_ / run.name).string()},
                         {"settings", run.settings},
                         {"status", folder_.is_finished(run.name) ? "finished" : "waiting"}});
    }
  }

  void run(const StopFlag& stop) {
    print_line(
        fmt::format("{} runs, of which {} have finished; {} at a time, each with --threads {}",
                    runs_.size(), count("finished"), jobs_, threads_),
        stream_);
    bool has_stopped = false;
    for (size_t next = 0; !running_.empty() || (next < runs_.size() && !stop);) {
      for (; next < runs_.size() && running_.size() < jobs_ && !stop; ++next) {
        if (results[next]["status"] == "finished") continue;
        const Arguments own =
            run_arguments(arguments_, runs_[next], folder_ / runs_[next].name, threads_);
        running_[start_training(own, log(next))] = next;
      }
      if (stop && !std::exchange(has_stopped, true)) {
        for (const auto& [child, index] : running_) ::kill(child, SIGTERM);
      }
      int status = 0;
      const auto ended = running_.extract(::waitpid(-1, &status, WNOHANG));
      if (ended) finish(ended.mapped(), status, stop);
      if (!ended) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  int64_t count(const char* status) const {
    return std::count_if(results.begin(), results.end(),
                         [&](const Json& one) { return one["status"] == status; });
  }

  Json results = Json::array();
  size_t refusals = 0;  // runs whose input was wrong

 private:
  fs::path log(size_t index) const { return logs_.path() / std::to_string(index); }

  void finish(size_t index, int status, bool is_stopping) {
    const std::string& name = runs_[index].name;
    const std::string output = read_file(log(index));
    if (fs::exists(folder_ / name / "manifest.json"))
      File(folder_ / name / "train.log", O_WRONLY | O_CREAT | O_APPEND).write(output);
    Json& result = results[index];
    result["status"] = status == 0 ? "finished" : is_stopping ? "stopped" : "failed";
    if (status == 0) folder_.mark_finished(name);
    print_line(fmt::format("{:<9}{}", result["status"].get<std::string>(), name), stream_);
    // A setting that has no effect would otherwise pass unseen.
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("warning: ")) warn(line.substr(std::strlen("warning: ")));
    }
    if (result["status"] != "failed") return;
    refusals += WIFEXITED(status) && WEXITSTATUS(status) == 2 ? 1 : 0;
    const size_t error = output.find("error: ");
    result["error"] = error != std::string::npos ? output.substr(error, output.size() - error - 1)
                      : WIFSIGNALED(status) ? std::string("error: ") + ::strsignal(WTERMSIG(status))
                                            : "error: it was stopped";
    print_line(result["error"], stderr);
  }

  const Arguments& arguments_;
  std::vector<SweepRun> runs_;
  SweepFolder folder_;
  size_t jobs_;
  int threads_;
  FILE* stream_;
  TemporaryFolder logs_;
  std::map<pid_t, size_t> running_;
};

}  // namespace

int sweep(const Arguments& arguments) {
  const StopFlag& stop = stop_on_signals();
  std::vector<SweepRun> runs = sweep_grid(arguments.request, arguments.varied, arguments.seeds);
  const std::vector<Layer> layers = user_layers(arguments.request);
  const int cores = Config(layers).root().integer("threads", available_cores(), {1});
  Json shared = merged_settings(layers);
  for (const char* key : {"threads", "seed"}) shared.erase(key);

  Sweep sweep(arguments, std::move(runs), shared, cores);
  sweep.run(stop);
  const bool is_done = sweep.count("finished") == std::ssize(sweep.results);
  print_line(
      fmt::format("{} finished and {} failed. {}", sweep.count("finished"), sweep.count("failed"),
                  is_done ? "To compare them: tandem compare " + shell_quote(*arguments.out)
                          : "The same command goes on with the rest."),
      arguments.json ? stderr : stdout);
  if (arguments.json) print_result(sweep.results, true);
  if (stop) return status_after_signal();
  return is_done ? 0 : sweep.refusals == sweep.results.size() ? 2 : 1;
}

}  // namespace tandem::cli
