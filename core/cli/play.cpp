// tandem play
#include <thread>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/metrics_log.hpp"
#include "experiment/trained_policy.hpp"
#include "experiment/view.hpp"
#include "host/error.hpp"

namespace tandem::cli {
namespace {

// A velocity command that keys change, within the range that the policy was trained on.
class Steering {
 public:
  explicit Steering(const Task& task) : command_(task.velocity_command()) {
    if (command_ == nullptr) return;
    Json::parse(command_->published.at("low")).get_to(low_);
    Json::parse(command_->published.at("high")).get_to(high_);
  }

  void press(char key) {
    constexpr float kStep = 0.2F;
    if (key == ' ') speeds_ = {};
    // Two keys for each axis: increase, then decrease.
    const size_t place = std::string_view("wsqead").find(key);
    if (command_ == nullptr || place == std::string_view::npos) return;
    const size_t axis = place / 2;
    speeds_[axis] = std::clamp(speeds_[axis] + (place % 2 == 0 ? kStep : -kStep),
                               std::min(low_[axis], 0.0F), std::max(high_[axis], 0.0F));
  }

  void apply(VectorEnv& env) const {
    if (command_ == nullptr) return;
    env.hold_command(*command_, 0, speeds_.data());
  }

  std::string caption() const {
    if (command_ == nullptr) return "r: restart";
    return fmt::format(
        "w, s: forward {:+.1f} m/s\nq, e: left {:+.1f} m/s\na, d: turn {:+.1f} rad/s\n"
        "space: stop\nr: restart",
        speeds_[0], speeds_[1], speeds_[2]);
  }

 private:
  const Term* command_;
  std::array<float, 3> speeds_{}, low_{}, high_{};
};

// Moves the flags under "viewer" into `viewer`, and returns the rest.
std::vector<Layer> take_viewer_flags(std::vector<Layer> flags, Config& viewer) {
  const auto is_viewers = [](const Layer& flag) { return flag.values.contains("viewer"); };
  for (const Layer& flag : flags) {
    if (is_viewers(flag)) viewer.add(flag);
  }
  std::erase_if(flags, is_viewers);
  return flags;
}

// A live view looks this often for a newer checkpoint.
constexpr double kRefreshSeconds = 1;

int env_count(const Arguments& arguments, const Task& task) {
  constexpr int kDefault = 16, kMost = 1024;
  if (!arguments.web) return 1;
  if (arguments.envs > kMost) throw bad_input("--envs: a page shows at most {}", kMost);
  return arguments.envs > 0 ? arguments.envs : std::max(kDefault, task.variants.count());
}

std::string page_caption(const TrainedPolicy& policy) {
  const Json iteration = policy.iteration();
  return policy.task().name + (iteration.is_null() ? "" : ", iteration " + iteration.dump());
}

}  // namespace

int play(const Arguments& arguments) {
  using enum View::Target;
  const StopFlag& stop = stop_on_signals();
  Config viewer({"tandem play", "", Json::object()});
  const auto policy = TrainedPolicy::open(
      arguments.run, take_viewer_flags(arguments.request.flags, viewer), "tandem play");
  const Task& task = policy->task();
  const View::Target target = arguments.video ? kVideo : arguments.web ? kWeb : kWindow;
  const bool is_live = target != kVideo;

  const BatchLayout layout = pushable_layout(task);
  EnvOptions options = policy->settings().evaluation_options(env_count(arguments, task));
  if (is_live) options.layout = &layout;
  VectorEnv env(task, options);
  const std::string video = is_live ? "" : fs::absolute(*arguments.video).string();
  const View view(policy->catalog(), viewer.root().section("viewer"), task, target, video,
                  env.envs());
  if (const std::string address = view.address(); !address.empty()) {
    print_line("Open " + address + " in a browser. Ctrl-C stops.",
               arguments.json ? stderr : stdout);
  }

  env.start(stop);
  ActionCallback act = policy->actor_for(env);
  Steering steering(task);
  const int64_t frames = arguments.seconds > 0 ? std::llround(arguments.seconds / task.control_dt)
                         : is_live             ? INT64_MAX
                                               : task.variants.first().episode_steps;
  const StopFlag never = false;
  Stopwatch since_refresh;
  int64_t frame = 0;
  for (; frame < frames && !stop; ++frame) {
    const auto due =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(task.control_dt);
    const TandemKeys keys = view.show(env, 0,
                                      target == kWeb      ? page_caption(*policy)
                                      : target == kWindow ? steering.caption()
                                                          : "");
    if (keys == nullptr) break;
    for (const char key : std::string_view(keys)) {
      if (key == 'r') env.restart(false, never);
      steering.press(key);
    }
    if (is_live && !view.steer(env)) steering.apply(env);
    env.rollout(1, act, {}, never);
    if (is_live && since_refresh.seconds() > kRefreshSeconds) {
      if (policy->refresh()) act = policy->actor_for(env);
      since_refresh = {};
    }
    if (is_live) std::this_thread::sleep_until(due);
  }
  view.finish();
  Json result{{"frames", frame}};
  if (!policy->iteration().is_null()) result["iteration"] = policy->iteration();
  if (task.variants.are_listed() && target != kWeb) result["variant"] = task.variants.first().name;
  if (!is_live) result["video"] = video;
  add_metrics(env.take_stats().metrics(task), result);
  print_result(result, arguments.json);
  return stop ? status_after_signal() : 0;
}

}  // namespace tandem::cli
