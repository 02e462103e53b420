#include "experiment/traces.hpp"

#include <fmt/format.h>

#include "env/base_motion.hpp"
#include "experiment/page.hpp"
#include "experiment/trajectories.hpp"

namespace tandem {
namespace {

constexpr double kTraceSeconds = 7;
constexpr int kMostTraceSteps = 700, kJointsInAChart = 6;

void hold_scripted_command(const Task& task, VectorEnv& env, int step) {
  const Term* command = task.velocity_command();
  if (command == nullptr) return;
  const auto high = Json::parse(command->published.at("high")).get<std::array<float, 3>>();
  const double seconds = step * task.control_dt;
  const bool goes = seconds >= 0.5 && seconds < 5.5;
  const std::array<float, 3> velocity{goes ? 0.7F * high[0] : 0, 0,
                                      goes && seconds >= 3.5 ? 0.6F * high[2] : 0};
  env.hold_command(*command, 0, velocity.data());
}

class Traces {
 public:
  Traces(const Task& task, Trajectories recorded) : task_(task), recorded_(std::move(recorded)) {
    const std::vector<float>& ends = recorded_.arrays.at("end").values;
    const auto end = std::find_if(ends.begin(), ends.end(), [](float one) { return one != 0; });
    steps_ = std::min(end - ends.begin() + 1, std::ssize(ends));
    has_failed_ = end != ends.end() && static_cast<int>(*end) != TANDEM_END_TRUNCATED;
  }

  std::string summary() const {
    return fmt::format("<p>The last policy, without exploration. It {} {:.3g} s.</p>\n",
                       has_failed_ ? "failed after" : "ran for",
                       static_cast<double>(steps_) * task_.control_dt);
  }

  std::string velocities() const {
    const Term* command = task_.velocity_command();
    if (command == nullptr || recorded_.arrays.count("base_velocity") == 0) return "";
    std::vector<Series> all;
    for (int i = 0; i < 3; ++i) {
      all.push_back(series(fmt::format("{}, command", kVelocityAxes[i]),
                           "commands/" + task_.full_label(*command), i));
      all.push_back(series(kVelocityAxes[i], "base_velocity", i));
    }
    return wide_chart("Command and velocity, m/s and rad/s", all, "s");
  }

  // Of the bodies that touched anything.
  std::string contacts() const {
    std::vector<Series> forces;
    std::vector<Series> heights;
    const sdk::Texts& bodies = recorded_.names.at("contact_bodies");
    for (int i = 0; i < std::ssize(bodies); ++i) {
      Series force = series(bodies[i], "contact_force", 3 * i, 3);
      if (std::none_of(force.points.begin(), force.points.end(), [](Point p) { return p.y > 0; }))
        continue;
      forces.push_back(std::move(force));
      heights.push_back(series(bodies[i], "contact_height", i));
    }
    return wide_chart("Feet and other bodies in contact: height of the lowest geom's centre, m",
                      heights, "s") +
           wide_chart("Their contact forces, N", forces, "s");
  }

  std::string torques() const {
    const sdk::Texts& joints = recorded_.names.at("joints");
    std::string html;
    std::vector<Series> some;
    for (int i = 0; i < std::ssize(joints); ++i) {
      some.push_back(series(joints[i], "torque", i));
      if (some.size() == kJointsInAChart || i + 1 == std::ssize(joints))
        html += wide_chart("Torques, N m", std::exchange(some, {}), "s");
    }
    return html;
  }

 private:
  // One column of an array, or the norm of three.
  Series series(std::string name, const std::string& array, int column, int count = 1) const {
    const auto& [shape, values] = recorded_.arrays.at(array);
    Series made{std::move(name), {}};
    for (ptrdiff_t step = 0; step < steps_; ++step) {
      const float* at = values.data() + step * (std::ssize(values) / shape[0]) + column;
      const double value = count == 1 ? *at : std::hypot(at[0], at[1], at[2]);
      if (std::isfinite(value))
        made.points.push_back({static_cast<double>(step) * task_.control_dt, value});
    }
    return made;
  }

  const Task& task_;
  Trajectories recorded_;
  ptrdiff_t steps_ = 0;  // of the first episode
  bool has_failed_ = false;
};

}  // namespace

std::string episode_traces(const TrainedPolicy& policy) {
  const Task& task = policy.task();
  const int steps = std::min({task.episode_steps, kMostTraceSteps,
                              static_cast<int>(std::ceil(kTraceSeconds / task.control_dt))});
  const StopFlag never = false;
  const auto script = [&](VectorEnv& env, int step) { hold_scripted_command(task, env, step); };
  const Traces traces(task, record_trajectories(policy, 1, steps, never, script));
  return "<h2>An episode</h2>" + traces.summary() + traces.velocities() + traces.contacts() +
         traces.torques();
}

}  // namespace tandem
