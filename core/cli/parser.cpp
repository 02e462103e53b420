// The tandem program: its flags, and its exit status.
#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/error.hpp"
#include "host/names.hpp"
#include "host/runtime.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace tandem::cli {
namespace {

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "tandem " TANDEM_VERSION);
    app_.require_subcommand(1);
    app_.option_defaults()->take_last();
    add_train();
    add_stored_run_commands();
    add_experiment_commands();
    add_task_commands();
    add_inspection_commands();
    add_bench();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      throw explain(error);
    }
    for (const std::string& assignment : assignments_) arguments_.request.assign(assignment);
    return command_(arguments_);
  }

 private:
  using Command = int (*)(const Arguments&);

  CLI::App& command(CLI::App& parent, const char* name, const char* help, Command function) {
    CLI::App* added = parent.add_subcommand(name, help);
    added->callback([this, function] { command_ = function; });
    added->add_flag("--json", arguments_.json, "Print one JSON document");
    return *added;
  }

  // A flag that stands for a field of the run manifest, which checks its value.
  CLI::Option* field(CLI::App& app, const std::string& flag, const std::string& type,
                     const std::string& path, const std::string& help) {
    const auto setter = type == "N" || type == "S" ? &Request::set : &Request::set_text;
    const auto store = [=, this](const std::string& value) {
      (arguments_.request.*setter)(flag, path, value);
    };
    return app.add_option_function<std::string>(flag, store, help)->type_name(type);
  }
  CLI::Option* task(CLI::App& app) {
    return field(app, "--task", "NAME|FILE", "task", "A task of `tandem list tasks`, or a file");
  }
  CLI::Option* tasks(CLI::App& app) {
    const auto store = [this](const std::vector<std::string>& names) {
      arguments_.request.flags.push_back({"--tasks", "", nest({"task"}, names)});
    };
    return app
        .add_option_function<std::vector<std::string>>("--tasks", store,
                                                       "Several tasks, for one policy to learn")
        ->type_name("A,B,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->take_all()
        ->excludes("--task");
  }
  CLI::Option* sim(CLI::App& app) {
    return field(app, "--sim", "NAME", "physics.plugin", "The physics plugin, or auto");
  }
  void device(CLI::App& app) {
    field(app, "--device", "NAME", "accelerator.plugin", "Where the learner runs, or auto");
  }
  void terms(CLI::App& app) {
    field(app, "--terms", "FILE.py", "terms", "The file of the task's Python terms, which is run");
  }
  void threads(CLI::App& app) {
    field(app, "--threads", "N", "threads", "The most threads at work; by default every core");
  }
  CLI::Option* seed(CLI::App& app) { return field(app, "--seed", "N", "seed", "The random seed"); }
  CLI::Option* set(CLI::App& app) {
    return repeated(app, "--set", assignments_, "Set a field of the run manifest; may be repeated")
        ->type_name("a.b=VALUE");
  }
  CLI::Option* envs(CLI::App& app) {
    return app.add_option("--envs", arguments_.envs, "Environments")->check(CLI::Range(1, 1 << 30));
  }
  CLI::Option* path(CLI::App& app, const char* name, std::optional<std::filesystem::path>& into,
                    const char* help) {
    return app.add_option_function<std::string>(
        name, [&into](const std::string& value) { into = value; }, help);
  }

  CLI::Option* repeated(CLI::App& app, const char* name, std::vector<std::string>& into,
                        const char* help) {
    return app.add_option(name, into, help)->allow_extra_args(false)->take_all();
  }

  // Returns those that a resumed run cannot take.
  std::vector<CLI::Option*> add_training_flags(CLI::App& app) {
    std::vector fixed_at_start{
        path(app, "MANIFEST", arguments_.request.manifest, "A run manifest; flags override it"),
        task(app),
        tasks(app),
        field(app, "--algo", "NAME", "algorithm.plugin", "The algorithm"),
        sim(app),
        field(app, "--preset", "NAME", "preset",
              "default; hardware, for a real robot; or reference, for published settings"),
        seed(app),
        field(app, "--envs", "N", "envs", "Environments"),
        set(app),
        field(app, "--init-from", "RUN", "init_from",
              "Start from another run's weights, and its task unless --task is given"),
        field(app, "--teacher", "RUN", "teacher", "The run whose policy --algo distill imitates")};
    terms(app);
    device(app);
    threads(app);
    field(app, "--iterations", "N", "iterations", "Where to stop, counted from the run's start");
    field(app, "--max-seconds", "S", "max_seconds", "Stop after training this long");
    app.add_option_function<std::string>(
           "--wandb", [this](const std::string& name) { arguments_.wandb = name; },
           "Also log to this project of Weights & Biases")
        ->type_name("PROJECT");
    return fixed_at_start;
  }

  void add_train() {
    CLI::App& app = command(app_, "train", "Train a policy", train);
    CLI::Option* resume =
        app.add_option("--resume", arguments_.run, "Continue a run, or one of its checkpoints")
            ->type_name("RUN");
    for (CLI::Option* flag : add_training_flags(app)) resume->excludes(flag);
    resume->excludes(
        path(app, "--out", arguments_.out, "The run folder; by default a new one in runs/"));
    field(app, "--learners", "N", "cluster.learners",
          "Under mpirun or srun, the ranks that learn; the rest collect for them");
    path(app, "--trace", arguments_.trace, "Write a timeline that Perfetto opens")
        ->type_name("FILE");
  }

  void add_experiment_commands() {
    CLI::App& sweeping =
        command(app_, "sweep", "Train with each combination of some settings", sweep);
    add_training_flags(sweeping);
    repeated(sweeping, "--vary", arguments_.varied, "A field and its values; may be repeated")
        ->type_name("a.b=JSON_LIST");
    sweeping.add_option("--seeds", arguments_.seeds, "Runs of each combination")
        ->check(CLI::Range(1, 10'000));
    sweeping.add_option("--jobs", arguments_.jobs, "Runs at a time, which share --threads")
        ->check(CLI::Range(1, 1024));
    path(sweeping, "--out", arguments_.out, "A folder for the runs; the same command continues it")
        ->required();

    CLI::App& comparing = command(app_, "compare", "Score runs side by side", compare);
    comparing.add_option("RUN", arguments_.runs, "Runs, checkpoints, exports, or folders of runs")
        ->take_all()
        ->required();
    path(comparing, "--html", arguments_.out, "Also write a page, with their curves")
        ->type_name("FILE.html");
    sim(comparing);
    seed(comparing);
    set(comparing);
    terms(comparing);
    threads(comparing);
    envs(comparing);
  }

  void add_web_flags(CLI::App& app, CLI::Option* video) {
    const auto serve = [this](const std::string& port) {
      arguments_.web = true;
      if (!port.empty()) arguments_.request.set("--web", "viewer.port", port);
    };
    CLI::Option* web =
        app.add_option_function<std::string>("--web", serve, "Serve many robots to a browser")
            ->type_name("[PORT]")
            ->expected(0, 1)
            ->excludes(video);
    field(app, "--host", "ADDRESS", "viewer.host", "Where --web listens; by default loopback")
        ->needs(web);
    envs(app)->needs(web);
  }

  void add_stored_run_commands() {
    CLI::App& scoring = command(app_, "eval", "Score a run's policy", eval);
    CLI::App& exporting = command(app_, "export", "Write policy.onnx and policy.json", export_run);
    CLI::App& showing = command(app_, "play", "Watch and steer a run's policy", play);
    for (CLI::App* app : {&scoring, &exporting, &showing}) {
      app->add_option("RUN", arguments_.run,
                      app == &exporting ? "A run folder, or one of its checkpoints"
                                        : "A run folder, one of its checkpoints, or an export")
          ->required();
      device(*app);
      terms(*app);
    }
    for (CLI::App* app : {&scoring, &showing}) {
      task(*app);
      tasks(*app);
      sim(*app);
      seed(*app);
      set(*app);
    }
    threads(scoring);
    envs(scoring);
    scoring.add_flag("--robustness", arguments_.robustness,
                     "Also find the delay, payload, friction, strength and push at which it fails");
    exporting
        .add_option("--format", arguments_.format,
                    "unitree writes what unitree_rl_lab's controller reads")
        ->transform(CLI::IsMember({"tandem", "unitree"}, CLI::ignore_case));
    path(scoring, "--trajectories", arguments_.out, "Save the scored episodes, step by step")
        ->type_name("FILE.npz");
    add_web_flags(showing,
                  path(showing, "--video", arguments_.video, "Write a video, with no display")
                      ->type_name("FILE.mp4"));
    showing.add_option("--seconds", arguments_.seconds, "Stop after this long")
        ->check(CLI::Range(0.0, 1e6));
    path(exporting, "--to", arguments_.out,
         "The folder to write; by default RUN/export, or RUN/export_N for an earlier checkpoint");
  }

  void add_task_commands() {
    CLI::App& task = *app_.add_subcommand("task", "Tools for task files")->require_subcommand(1);
    CLI::App& app = command(task, "new", "Write a task for a legged robot or an arm", task_new);
    app.add_option("--model", arguments_.model,
                   "An MJCF, URDF or xacro file, or a robot's name in MuJoCo Menagerie")
        ->required();
    path(app, "--out", arguments_.out, "The task file; its scene goes beside it")->required();
    field(app, "--kind", "NAME", "plugin", "walking or reaching; by default as the model suggests");
    field(app, "--package-path", "DIR,...", "package_path", "Where ROS packages are");
    field(app, "--xacro-args", "NAME:=VALUE,...", "xacro_args", "The arguments of a xacro file");
    field(app, "--tip", "NAME", "tip", "The site or body that an arm reaches with");
    field(app, "--base", "NAME", "base", "The robot's top body");
    field(app, "--feet", "A,B,...", "feet", "The bodies that it stands on");
    field(app, "--pose", "JOINT=ANGLE,...", "pose", "Joints' standing positions, in radians");
    field(app, "--kp", "N", "kp", "The servos' stiffness");
    field(app, "--kd", "N", "kd", "The servos' damping");
    set(app);
  }

  void add_inspection_commands() {
    command(app_, "list", "List what is installed", list)
        .add_option("WHAT", arguments_.list, "plugins, tasks or terms");
    command(app_, "doctor", "Check the installation and every plugin", doctor);
    CLI::App& plugin = *app_.add_subcommand("plugin", "Tools for plugins")->require_subcommand(1);
    CLI::App& check = command(plugin, "check", "Test a plugin against the ABI", plugin_check);
    check.add_option("PLUGIN", arguments_.plugin, "Its folder, or the name of an installed one")
        ->required();
    set(check);
  }

  void add_bench() {
    CLI::App& bench = *app_.add_subcommand("bench", "Measure speed")->require_subcommand(1);
    CLI::App& physics = command(bench, "physics", "Physics steps of a model", bench_physics);
    CLI::App& env = command(bench, "env", "Control steps of a task", bench_env);
    physics.add_option("--model", arguments_.model, "An MJCF file")->required();
    physics.add_flag("--trajectories", arguments_.trajectories,
                     "With --json, add the controls and final state of four environments");
    task(env);
    terms(env);
    env.add_option("--steps", arguments_.steps, "Control steps")->check(CLI::Range(1, 1 << 30));
    for (CLI::App* app : {&physics, &env}) {
      sim(*app);
      envs(*app);
      threads(*app);
      seed(*app);
      set(*app);
    }
  }

  Error explain(const CLI::ParseError& error) const {
    const CLI::App* app = &app_;
    std::string name = "tandem";
    while (!app->get_subcommands().empty()) {
      app = app->get_subcommands().front();
      name += " " + app->get_name();
    }
    std::vector<std::string> choices;
    for (const CLI::Option* option : app->get_options()) choices.push_back(option->get_name());
    for (const CLI::App* other : app->get_subcommands({})) choices.push_back(other->get_name());
    const std::vector<std::string> unknown = app->remaining();
    return bad_input("{}\nSee `{} --help`.",
                     unknown.empty() ? error.what() : unknown_name("argument", unknown[0], choices),
                     name);
  }

  CLI::App app_{"Trains robot controllers by reinforcement learning.", "tandem"};
  Arguments arguments_;
  std::vector<std::string> assignments_;
  Command command_ = nullptr;
};

// A learner frees and reallocates the same large tensors at every step. Keeping the memory in the
// process avoids page faults each time.
void keep_freed_memory() {
#ifdef __GLIBC__
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

}  // namespace
}  // namespace tandem::cli

extern "C" int tandem_main(int argc, char** argv) {
  using namespace tandem::cli;
  keep_freed_memory();
  tandem::claim_process();
  return report_errors([&] { return Parser().run(argc, argv); });
}
