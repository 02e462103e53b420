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

}  // namespace

int play(const Arguments& arguments) {
  const StopFlag& stop = stop_on_signals();
  Config viewer({"tandem play", "", Json::object()});
  const auto policy = TrainedPolicy::open(
      arguments.run, take_viewer_flags(arguments.request.flags, viewer), "tandem play");
  const Task& task = policy->task();
  const bool is_window = !arguments.video;

  const std::string video = is_window ? "" : fs::absolute(*arguments.video).string();
  const View view(policy->catalog(), viewer.root().section("viewer"), task,
                  is_window ? View::Target::kWindow : View::Target::kVideo, video);

  VectorEnv env(task, policy->settings().evaluation_options(1));
  env.start(stop);
  const ActionCallback act = policy->actor_for(env);
  Steering steering(task);
  const int64_t frames = arguments.seconds > 0 ? std::llround(arguments.seconds / task.control_dt)
                         : is_window           ? INT64_MAX
                                               : task.variants.first().episode_steps;
  const StopFlag never = false;
  int64_t frame = 0;
  for (; frame < frames && !stop; ++frame) {
    const auto due =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(task.control_dt);
    const std::string caption = is_window ? steering.caption() : "";
    const TandemKeys keys = view.show(env, 0, caption);
    if (keys == nullptr) break;
    for (const char key : std::string_view(keys)) {
      if (key == 'r') env.restart(false, never);
      steering.press(key);
    }
    if (is_window) steering.apply(env);
    env.rollout(1, act, {}, never);
    if (is_window) std::this_thread::sleep_until(due);
  }
  view.finish();
  Json result{{"frames", frame}};
  if (task.variants.are_listed()) result["variant"] = task.variants.first().name;
  if (!is_window) result["video"] = video;
  add_metrics(env.take_stats().metrics(task), result);
  print_result(result, arguments.json);
  return stop ? status_after_signal() : 0;
}

}  // namespace tandem::cli
