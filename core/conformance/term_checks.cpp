#include "conformance/term_checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conformance/check.hpp"
#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"

namespace tandem::conformance {
namespace {

// One thread and two shard these environments differently. An episode ends within the steps.
constexpr int kTermEnvs = 32, kTermSteps = 6, kEpisodeSteps = 4;

KeyPath place_in_task(const Offer& offer) {
  if (offer.kind == "action") return {"task", "action"};
  if (offer.kind == "observation") return {"task", "observations", "critic", offer.name};
  return {"task", list_of_kind(offer.kind), offer.name};
}

// Intercepts the calls to one term, on one thread, and checks what each call wrote.
class WriteChecker {
 public:
  WriteChecker(Term& term, const BatchLayout& layout)
      : term_(term), api_(term.api), step_reads_qvel_(layout.step_reads_qvel) {
    active = this;
    if (api_.run != nullptr) term.api.run = watched<&TandemTermApi::run>;
    if (api_.reset != nullptr) term.api.reset = watched<&TandemTermApi::reset>;
    if (api_.place != nullptr) term.api.place = watched<&TandemTermApi::place>;
    if (api_.resample != nullptr) term.api.resample = watched<&TandemTermApi::resample>;
  }
  WriteChecker(const WriteChecker&) = delete;
  WriteChecker& operator=(const WriteChecker&) = delete;
  ~WriteChecker() { term_.api = api_; }

 private:
  using Function = decltype(TandemTermApi::run);
  static constexpr float kUnwritten = -1.2345e30F;

  template <Function TandemTermApi::*kMember>
  static TandemStatus watched(const TandemTerm* term, const TandemTermCall* call,
                              TandemError* error) {
    return sdk::guard(error, [&] {
      active->invoke(active->api_.*kMember, term, *call,
                     kMember != &TandemTermApi::run && kMember != &TandemTermApi::resample);
    });
  }

  // Each array's bytes, less the rows that this call may write.
  std::map<std::string, std::string> protected_bytes(const TandemTermCall& call,
                                                     bool resets) const {
    std::map<std::string, std::string> arrays;
    const auto add = [&]<class Element>(const char* name, const Element* data, size_t width,
                                        bool writable, size_t rows = kTermEnvs) {
      const size_t row = width * sizeof(Element);
      std::string& bytes = arrays[name].assign(reinterpret_cast<const char*>(data), rows * row);
      if (writable) bytes.erase(call.range.first * row, call.range.count * row);
    };
    const std::string& kind = term_.provider.offer->kind;
    const bool starts = resets && (kind == "event" || kind == "action" ||
                                   (kind == "command" && call.output == nullptr));
    const TandemPhysicsArrays& physics = *call.physics;
    add("qpos", physics.qpos.data, physics.qpos.width, starts);
    add("qvel", physics.qvel.data, physics.qvel.width,
        starts || (kind == "event" && step_reads_qvel_));
    add("motors", physics.motors.data, physics.motors.width, starts);
    add("parameters", physics.parameters.data, physics.parameters.width, starts);
    add("ctrl", physics.ctrl.data, physics.ctrl.width, starts || kind == "action");
    add("wrenches", physics.wrenches.data, physics.wrenches.width, kind == "event");
    add("state", call.state, term_.info.state_width, true);
    add("shared", call.shared, term_.info.shared_width, false, 1);
    add("reward_weights", call.reward_weights, call.reward_count, false, 1);
    return arrays;
  }

  void invoke(Function function, const TandemTerm* term, const TandemTermCall& call,
              bool resets) const {
    // Outputs go to a table with guard cells all round. A command's outputs persist between steps.
    const bool persists = term_.provider.offer->kind == "command" && !resets;
    const int width = call.output != nullptr ? term_.info.width : 0;
    Table<float> table(kTermEnvs + 2, width + 2);
    std::fill(table[0], table[kTermEnvs + 2], kUnwritten);
    const int end = call.range.first + call.range.count;
    const auto real_row = [&](ptrdiff_t env) { return call.output + env * call.output_stride; };
    for (int env = call.range.first; persists && env < end; ++env) {
      std::copy_n(real_row(env), width, table[env + 1] + 1);
    }
    TandemTermCall diverted = call;
    if (call.output != nullptr) {
      diverted.output = table[1] + 1;
      diverted.output_stride = table.width();
    }

    const auto before = protected_bytes(call, resets);
    sdk::call(function, term, &diverted);
    const char* name = resets ? "reset" : "run";
    for (const auto& [array, bytes] : protected_bytes(call, resets)) {
      expect(bytes == before.at(array),
             fmt::format("`{}` wrote rows of {} that are not its own", name, array));
    }
    for (int env = call.range.first; env < end; ++env) {
      for (int i = 0; i < width; ++i) {
        const float value = real_row(env)[i] = std::exchange(table[env + 1][i + 1], kUnwritten);
        expect(value != kUnwritten && std::isfinite(value),
               fmt::format("`{}` left output {} unwritten, or not finite", name, i));
      }
    }
    expect(std::all_of(table[0], table[kTermEnvs + 2], [](float x) { return x == kUnwritten; }),
           fmt::format("`{}` wrote outputs outside its range or its width", name));
  }

  static inline const WriteChecker* active = nullptr;
  Term& term_;
  const TandemTermApi api_;
  const bool step_reads_qvel_;
};

// A text's default may depend on other settings, so only its presence is compared.
void check_listed_settings(const Term& term) {
  const Json& listed = term.provider.offer->settings;
  for (const auto& [key, fallback] : term.settings.items()) {
    const bool agrees = listed.contains(key) && (listed[key] == fallback ||
                                                 (listed[key].is_string() && fallback.is_string()));
    expect(
        listed.is_null() || agrees,
        fmt::format(R"(its "settings" in the manifest differ at "{}" from those that it reads: {})",
                    key, one_line(term.settings)));
  }
}

// Steps with random actions. Returns the bytes that a checkpoint would hold.
std::string rollout_and_save(VectorEnv& env, const Task& task, int steps, Archive& archive) {
  const StopFlag never = false;
  const ActionCallback at_random = [&](const ActionRequest& request) {
    act_at_random(request, task.action_width(), 1);
  };
  env.rollout(steps, at_random, {}, never);
  env.save(archive);
  std::string bytes;
  for (const auto& [name, tensor] : archive.tensors) bytes += tensor.bytes;
  return bytes;
}

void run_task(const Provider& provider, Layer entry, const std::vector<Layer>& settings) {
  const std::string folder = provider.plugin->path.parent_path();
  Request request{{}, {{"the check", "", nest({"plugin_path"}, folder)}, std::move(entry)}};
  request.flags.insert(request.flags.end(), settings.begin(), settings.end());
  RunConfig config(request);
  Task task(config.catalog(), config.root().section("task"), config.root().section("physics"));
  for (Variant& variant : task.variants) variant.episode_steps = kEpisodeSteps;

  const StopFlag never = false;
  VectorEnv plain(task, {.envs = kTermEnvs, .threads = 1});
  Archive midway;
  Archive last;
  std::string expected;
  {
    std::optional<WriteChecker> checker;
    for (const Term* term : task.all_terms()) {
      const Offer& offer = *term->provider.offer;
      if (!checker && offer.kind == provider.offer->kind && offer.name == provider.offer->name) {
        check_listed_settings(*term);
        checker.emplace(const_cast<Term&>(*term), task.layout);
      }
    }
    plain.start(never);
    rollout_and_save(plain, task, kTermSteps / 2, midway);
    expected = rollout_and_save(plain, task, kTermSteps / 2, last);
  }
  const RolloutStats stats = plain.take_stats();
  expect(stats.diverged == 0, "environments diverged under small random actions");

  VectorEnv split(task, {.envs = kTermEnvs, .threads = 2});
  split.start(never);
  rollout_and_save(split, task, kTermSteps / 2, last);
  expect(rollout_and_save(split, task, kTermSteps / 2, last) == expected &&
             split.take_stats() == stats,
         "results depend on the shards or on earlier runs; keep what changes in `state`, and draw "
         "random numbers from the call's key");
  split.restore(midway);
  expect(rollout_and_save(split, task, kTermSteps / 2, last) == expected,
         "a restored run went on differently; keep what changes in `state` or `shared`");
}

}  // namespace

void check_term(const Provider& provider, const std::vector<Layer>& settings) {
  const auto& [plugin, offer] = provider;
  Json entry = offer->example;
  entry["term"] = offer->name;
  std::vector<Layer> layers = settings;
  if (!offer->example_task.empty()) {
    layers.insert(layers.begin(), {plugin->path, "", nest({"task"}, offer->example_task)});
  }
  if (!offer->example_terms.empty())
    layers.push_back({plugin->path, "", nest({"terms"}, offer->example_terms)});
  if (offer->kind == "reward") entry.emplace("weight", 1);
  run_task(provider,
           {plugin->path,
            plugin->path.parent_path(),
            entry,
            place_in_task(*offer),
            {"provides", offer->kind, offer->name, "example"}},
           layers);
}

void check_task(const Provider& provider, const std::vector<Layer>& settings) {
  run_task(provider, {provider.plugin->path, "", nest({"task"}, provider.offer->name)}, settings);
}

}  // namespace tandem::conformance
