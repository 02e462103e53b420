#include "env/benchmarks.hpp"

#include <cmath>

#include "host/machine.hpp"
#include "host/stopwatch.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

constexpr double kControlSeconds = 0.02;
constexpr int kControlSteps = 50;
constexpr double kControlDeviation = 0.125;
constexpr int kRolloutSteps = 16;
constexpr int kTrajectories = 4;

void draw_controls(const TandemModelInfo& model, uint64_t seed, int env, int step, double* ctrl) {
  sdk::Random random(seed, env, step);
  for (int i = 0; i < model.actuators.count; ++i) {
    ctrl[i] = model.home_ctrl[i] + kControlDeviation * random.normal();
  }
}

Json trajectory(const TandemModelInfo& model, const Batch& batch, uint64_t seed, int env) {
  std::vector<sdk::Numbers> controls(kControlSteps, sdk::Numbers(model.actuators.count));
  for (int step = 0; step < kControlSteps; ++step) {
    draw_controls(model, seed, env, step, controls[step].data());
  }
  const double* qpos = row(batch.arrays().qpos, env);
  const double* qvel = row(batch.arrays().qvel, env);
  return {{"ctrl", controls},
          {"qpos", sdk::Numbers(qpos, qpos + model.nq)},
          {"qvel", sdk::Numbers(qvel, qvel + model.nv)}};
}

}  // namespace

Json bench_physics(const Model& model, const EnvOptions& options, bool trajectories,
                   const StopFlag& stop) {
  const TandemModelInfo& info = model.info();
  const BatchLayout layout{.timestep = info.timestep};
  require_memory(Batch::bytes(model, layout, options.envs, options.threads), "lower --envs");
  const Shards shards(model, options.envs, options.threads);
  const Batch batch(model, layout, options.envs, shards.workers());
  const std::vector<uint8_t> all_envs(options.envs, 1);
  const int substeps = std::max(1, static_cast<int>(std::lround(kControlSeconds / info.timestep)));

  const auto control = [&](TandemRange range, int step) {
    throw_if_stopped(stop);
    for (int env = range.first; env < range.first + range.count; ++env) {
      if (step == 0) batch.write_home_state(env);
      draw_controls(info, options.seed, env, step, row(batch.arrays().ctrl, env));
    }
  };
  const auto advance = [&](TandemRange range, int step) {
    if (step == 0) batch.reset(range, all_envs.data());
    batch.step(range, substeps);
  };
  // One untimed warm-up step starts the threads and lets the engine allocate for each.
  shards.run(1, {{false, control}, {true, advance}});
  const Stopwatch watch;
  shards.run(kControlSteps, {{false, control}, {true, advance}});
  const double seconds = watch.seconds();

  const int64_t steps = int64_t{options.envs} * kControlSteps * substeps;
  const uint8_t* diverged = batch.arrays().diverged;
  Json result{{"steps_per_s", static_cast<double>(steps) / seconds},
              {"steps", steps},
              {"seconds", seconds},
              {"substeps", substeps},
              {"diverged", std::count(diverged, diverged + options.envs, 1)}};
  for (int env = 0; trajectories && env < std::min(options.envs, kTrajectories); ++env) {
    result["trajectories"].push_back(trajectory(info, batch, options.seed, env));
  }
  return result;
}

Json bench_env(const Task& task, const EnvOptions& options, int steps, const StopFlag& stop) {
  require_memory(VectorEnv::bytes(task, options), "lower --envs");
  const double memory_before = resident_memory();
  VectorEnv env(task, options);
  env.start(stop);

  const ActionCallback at_random = [&](const ActionRequest& request) {
    act_at_random(request, task.action_width(), options.seed);
  };
  const double physics_before = env.physics_seconds();
  const Stopwatch watch;
  double diverged = 0;
  for (int done = 0; done < steps; done += kRolloutSteps) {
    env.rollout(std::min(kRolloutSteps, steps - done), at_random, {}, stop);
    diverged += env.take_stats().diverged;
  }
  const double seconds = watch.seconds();

  // Whatever is not physics counts as overhead, a thread's idle time included.
  const int clocks = task.model.can(TANDEM_PHYSICS_THREADS_ITSELF)
                         ? 1
                         : std::min(options.threads, available_cores());
  const double physics = (env.physics_seconds() - physics_before) / clocks;
  const double env_steps = static_cast<double>(options.envs) * steps;
  const double memory = resident_memory() - memory_before;
  return {{"steps_per_s", env_steps / seconds},
          {"physics_steps_per_s", env_steps * task.substeps / seconds},
          {"seconds", seconds},
          {"physics_seconds", physics},
          {"overhead", seconds / physics - 1},
          {"memory_bytes", memory},
          {"bytes_per_env", memory / options.envs},
          {"diverged", static_cast<int64_t>(diverged)}};
}

}  // namespace tandem
