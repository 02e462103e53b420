// tandem_env_*
#include <algorithm>

#include "api/env_layout.hpp"
#include "api/options.hpp"
#include "experiment/export.hpp"
#include "experiment/metrics_log.hpp"
#include "experiment/view.hpp"
#include "host/machine.hpp"
#include "host/names.hpp"

struct TandemEnv {
  static constexpr int kFirstOtherGroup = tandem::kCriticGroup + 1;

  explicit TandemEnv(const tandem::Request& request)
      : config(request),
        watch(config.root().section("watch")),
        viewer(config.root().section("viewer")),
        options(tandem::api::env_options(config)),
        task(config.catalog(), config.root().section("task"), config.root().section("physics")),
        policy(tandem::pretty(tandem::describe_policy(task))),
        layout(tandem::one_line(tandem::api::watch_and_describe(task, watch))),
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
             .group_widths = nullptr,
             .layout = layout.c_str()} {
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
    if (args.mask != nullptr && args.seed != nullptr) {
      throw tandem::bad_input("a seed restarts all environments; give no mask with it");
    }
    if (args.mask != nullptr) started();
    advance(tandem::sdk::upgrade(tandem::api::required(args.outputs, "outputs")), [&] {
      if (args.seed != nullptr) options.seed = *args.seed;
      options.stagger = args.stagger != 0;
      if (running && args.seed == nullptr) {
        return running->restart(options.stagger && args.mask == nullptr, never, args.mask);
      }
      running.emplace(task, options);
      for (const auto& [place, values] : held)
        running->hold_command(*place.first, place.second, values.data());
      running->start(never);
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

  void hold_command(const std::string& label, const float* values, const uint8_t* mask) {
    tandem::sdk::Texts labels;
    for (const tandem::Term& term : task.commands.terms) labels.push_back(task.full_label(term));
    const auto index = std::find(labels.begin(), labels.end(), label) - labels.begin();
    if (index == std::ssize(labels))
      throw tandem::bad_input("{}", tandem::unknown_name("command", label, labels));
    const tandem::Term& term = task.commands.terms[index];
    const ptrdiff_t width = term.info.width;
    if (values != nullptr && !std::all_of(values, values + info.envs * width,
                                          [](float x) { return std::isfinite(x); })) {
      throw tandem::bad_input("the values of the command \"{}\" are not all finite", label);
    }
    for (int env = 0; env < info.envs; ++env) {
      if (mask != nullptr && mask[env] == 0) continue;
      const float* own = values != nullptr ? values + env * width : nullptr;
      if (own != nullptr) held[{&term, env}].assign(own, own + width);
      if (own == nullptr) held.erase({&term, env});
      if (running) running->hold_command(term, env, own);
    }
  }

  const TandemEnvState& current_state() {
    const tandem::VectorEnv& env = started();
    return state = {sizeof(state),       &env.physics(),         env.commands()[0],
                    env.episode_steps(), env.rewards().terms(0), env.rewards().scores(0)};
  }

  const uint8_t* render(int index, int32_t* width, int32_t* height) {
    if (index < 0 || index >= info.envs)
      throw tandem::bad_input("there is no environment {}", index);
    const tandem::VectorEnv& env = started();
    if (!view) view.emplace(config.catalog(), viewer, task, tandem::View::Target::kPixels);
    view->show(env, index, "");
    return view->pixels(width, height);
  }

  tandem::VectorEnv& started() {
    if (!running) throw tandem::bad_input("the environments are not running; reset them first");
    return *running;
  }

  const tandem::StopFlag never = false;
  tandem::RunConfig config;
  const tandem::Section watch, viewer;
  tandem::EnvOptions options;
  tandem::Task task;
  const std::string policy, layout;
  std::vector<const char*> group_names;
  std::vector<int32_t> group_widths;
  TandemEnvInfo info;
  std::optional<tandem::VectorEnv> running;
  std::map<std::pair<const tandem::Term*, int>, std::vector<float>>
      held;  // by command and environment
  std::optional<tandem::View> view;
  TandemEnvState state{};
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

TandemStatus tandem_env_state(TandemEnv* env, const TandemEnvState** state, TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(
      error, [&] { *required(state, "state") = &required(env, "env")->current_state(); });
}

TandemStatus tandem_env_hold_command(TandemEnv* env, const char* label, const float* values,
                                     const uint8_t* mask, TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(
      error, [&] { required(env, "env")->hold_command(required(label, "label"), values, mask); });
}

TandemStatus tandem_env_render(TandemEnv* env, int32_t index, const uint8_t** pixels,
                               int32_t* width, int32_t* height, TandemError* error) {
  using tandem::api::required;
  return tandem::sdk::guard(error, [&] {
    *required(pixels, "pixels") =
        required(env, "env")->render(index, required(width, "width"), required(height, "height"));
  });
}
