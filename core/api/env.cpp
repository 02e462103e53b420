// tandem_env_*
#include <algorithm>

#include "api/options.hpp"
#include "experiment/export.hpp"
#include "experiment/metrics_log.hpp"
#include "host/machine.hpp"

struct TandemEnv {
  static constexpr int kFirstOtherGroup = tandem::kCriticGroup + 1;

  explicit TandemEnv(const tandem::Request& request)
      : config(request),
        options(tandem::api::env_options(config)),
        task(config.catalog(), config.root().section("task"), config.root().section("physics")),
        policy(tandem::pretty(tandem::describe_policy(task))),
        info{.struct_size = sizeof(info),
             .sim = task.model.provider().offer->name.c_str(),
             .task = task.name.c_str(),
             .policy = policy.c_str(),
             .envs = options.envs,
             .observation_width = task.actor().width,
             .critic_observation_width = task.critic().width,
             .action_width = task.action_width(),
             .episode_steps = task.episode_steps,
             .control_dt = task.control_dt,
             .group_count = task.groups.size() - kFirstOtherGroup,
             .group_names = nullptr,
             .group_widths = nullptr} {
    for (int group = kFirstOtherGroup; group < std::ssize(task.groups); ++group) {
      options.groups.push_back(group);
      group_names.push_back(task.groups[group].name.c_str());
      group_widths.push_back(task.groups[group].width);
    }
    info.group_names = group_names.data();
    info.group_widths = group_widths.data();
    tandem::require_memory(tandem::VectorEnv::bytes(task, options), "lower envs");
    task.model.warn_of_fallback();
  }

  // For each group, the caller's array or null.
  std::vector<float*> by_group(float* actor, float* critic, float* const* others) const {
    std::vector<float*> arrays{actor, critic};
    if (others != nullptr) arrays.insert(arrays.end(), others, others + info.group_count);
    return arrays;
  }

  // A failure leaves the environments in mid-step, so they are dropped until the next reset.
  template <class Work>
  void advance(const TandemEnvOutputs& outputs, Work work) {
    try {
      work();
    } catch (...) {
      running.reset();
      throw;
    }
    const auto arrays = by_group(outputs.observation, outputs.critic_observation, outputs.groups);
    const auto copy_shard = [&](TandemRange shard, int /*step*/) {
      for (int group = 0; group < std::ssize(arrays); ++group) {
        running->observations(group).copy_rows(shard, arrays[group]);
      }
    };
    running->shards().run(1, {{false, copy_shard}});
  }

  void reset(const TandemEnvResetArgs& args) {
    advance(tandem::sdk::upgrade(tandem::api::required(args.outputs, "outputs")), [&] {
      if (args.seed != nullptr) options.seed = *args.seed;
      options.stagger = args.stagger != 0;
      if (running && args.seed == nullptr) return running->restart(options.stagger, never);
      running.emplace(task, options).start(never);
    });
  }

  void step(const float* actions, const TandemEnvOutputs& outputs) {
    tandem::Transitions record{.reward = outputs.reward, .end = outputs.end};
    const auto finals =
        by_group(outputs.final_observation, outputs.final_critic_observation, outputs.final_groups);
    for (int group = 0; group < std::ssize(finals); ++group) {
      record.groups.push_back({group, nullptr, finals[group]});
    }
    const auto decide = [&,
                         width = ptrdiff_t{info.action_width}](const tandem::ActionRequest& shard) {
      const ptrdiff_t first = shard.range.first * width;
      std::copy_n(actions + first, shard.range.count * width, shard.action + first);
    };
    tandem::VectorEnv& env = started();
    advance(outputs, [&] { env.rollout(1, decide, record, never); });
  }

  tandem::VectorEnv& started() {
    if (!running) throw tandem::bad_input("the environments are not running; reset them first");
    return *running;
  }

  const tandem::StopFlag never = false;
  tandem::RunConfig config;
  tandem::EnvOptions options;
  const tandem::Task task;
  const std::string policy;
  std::vector<const char*> group_names;
  std::vector<int32_t> group_widths;
  TandemEnvInfo info;
  std::optional<tandem::VectorEnv> running;
  std::string metrics;
};

TandemStatus tandem_env_create(const TandemOptions* options, TandemEnv** env, TandemError* error) {
  return tandem::sdk::guard(error, [&] {
    tandem::api::required(env, "env");
    *env = new TandemEnv(tandem::api::request_from(options));
  });
}

void tandem_env_destroy(TandemEnv* env) { delete env; }

const TandemEnvInfo* tandem_env_describe(const TandemEnv* env) { return &env->info; }

TandemStatus tandem_env_reset(TandemEnv* env, const TandemEnvResetArgs* args, TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(
      error, [&] { required(env, "env")->reset(tandem::sdk::upgrade(required(args, "args"))); });
}

TandemStatus tandem_env_step(TandemEnv* env, const float* actions, const TandemEnvOutputs* outputs,
                             TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(error, [&] {
    required(env, "env")
        ->step(required(actions, "actions"), tandem::sdk::upgrade(required(outputs, "outputs")));
  });
}

TandemStatus tandem_env_metrics(TandemEnv* env, const char** json, TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(error, [&] {
    tandem::Json line = tandem::Json::object();
    tandem::add_metrics(required(env, "env")->started().take_stats().metrics(env->task), line);
    env->metrics = tandem::pretty(line);
    *required(json, "json") = env->metrics.c_str();
  });
}
