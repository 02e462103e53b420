#include "experiment/drive.hpp"

#include <array>
#include <cmath>

#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

enum DrivePhase { kStanding, kStarting, kSprinting, kStopping };
constexpr std::array kPhaseNames{"stand", "start", "sprint", "stop"};
constexpr double kDriveSeconds = 13;
// Standing speed is measured over this final interval, at least 2.5 s after the last stop.
constexpr double kRestSeconds = 1;

using Velocity = std::array<float, 3>;

// One environment's velocity commands. Stop times are random, so they cover all gait phases.
class DriveScript {
 public:
  DriveScript(const Term& command, sdk::Random random) {
    const auto low = Json::parse(command.published.at("low")).get<Velocity>();
    const auto high = Json::parse(command.published.at("high")).get<Velocity>();
    for (int i = 0; i < 3; ++i) walk_[i] = static_cast<float>(random.uniform(low[i], high[i]));
    sprint_[0] = high[0] > 0 ? high[0] : low[0];
    first_stop_ = random.uniform(4, 5);
    second_stop_ = kSprintStart + random.uniform(1.5, 2.5);
  }

  DrivePhase phase(double seconds) const {
    if (seconds < kWalkStart) return kStanding;
    if (seconds < first_stop_) return kStarting;
    return seconds >= kSprintStart && seconds < second_stop_ ? kSprinting : kStopping;
  }
  Velocity velocity(double seconds) const {
    return std::array{Velocity{}, walk_, sprint_, Velocity{}}[phase(seconds)];
  }

 private:
  static constexpr double kWalkStart = 2, kSprintStart = 7;
  Velocity walk_{}, sprint_{};
  double first_stop_, second_stop_;
};

}  // namespace

bool can_drive(const Task& task) {
  constexpr double kMinEpisodeSeconds = 3;
  return task.velocity_command() != nullptr &&
         task.episode_steps >= std::lround(kMinEpisodeSeconds / task.control_dt);
}

DriveResult test_drive(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  const Task& task = policy.task();
  const auto steps = static_cast<int>(std::ceil(kDriveSeconds / task.control_dt));
  EnvOptions options = policy.settings().evaluation_options(envs);
  options.seed = sdk::derive_key(options.seed, "drive");
  options.episode_steps = steps + 1;
  std::vector<DriveScript> scripts;
  scripts.reserve(envs);
  for (int env = 0; env < envs; ++env) {
    scripts.emplace_back(*task.velocity_command(), sdk::Random(options.seed, env));
  }
  VectorEnv environments(task, options);
  const auto command = [&](double seconds) {
    for (int env = 0; env < envs; ++env) {
      environments.hold_command(*task.velocity_command(), env,
                                scripts[env].velocity(seconds).data());
    }
  };
  command(0);
  environments.start(stop);
  const ActionCallback act = policy.actor_for(environments);

  DriveResult result{std::vector<bool>(envs), {}, {}};
  std::array<double, kPhaseNames.size()> falls{};
  double speed_sum = 0;
  double speed_count = 0;
  std::vector<uint8_t> ends(envs);
  const Transitions record{.end = ends.data()};
  const int base = task.robot.view().base_qvel;
  for (int step = 0; step < steps; ++step) {
    const double seconds = step * task.control_dt;
    command(seconds);
    environments.rollout(1, act, record, stop);
    for (int env = 0; env < envs; ++env) {
      if (ends[env] == TANDEM_END_TERMINATED) falls[scripts[env].phase(seconds)] += 1;
      if (ends[env] == TANDEM_END_TERMINATED || ends[env] == TANDEM_END_DIVERGED) {
        result.failed[env] = true;
      }
      if (result.failed[env] || base < 0 || seconds < kDriveSeconds - kRestSeconds) continue;
      const double* velocity = row(environments.physics().qvel, env) + base;
      speed_sum += std::hypot(velocity[0], velocity[1]);
      speed_count += 1;
    }
  }
  result.stats = environments.take_stats();
  for (size_t i = 0; i < falls.size(); ++i) {
    result.metrics.emplace_back(std::string("drive/falls_at_") + kPhaseNames[i], falls[i]);
  }
  if (speed_count > 0) result.metrics.emplace_back("drive/standing_speed", speed_sum / speed_count);
  return result;
}

}  // namespace tandem
