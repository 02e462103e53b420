#include "pipeline/learner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace tandem {
namespace {

// The part of an archive that a plugin sees.
struct ScopedArchive {
  Archive& archive;
  const std::string& prefix;
};

int32_t contains(void* context, const char* name) {
  const auto& [archive, prefix] = *static_cast<ScopedArchive*>(context);
  return archive.tensors.contains(prefix + name) ? 1 : 0;
}

TandemStatus put(void* context, const char* name, const DLTensor* tensor, TandemError* error) {
  const ScopedArchive& scoped = *static_cast<ScopedArchive*>(context);
  return sdk::guard(error, [&] { scoped.archive.put(scoped.prefix + name, *tensor); });
}

TandemStatus get(void* context, const char* name, const DLTensor* tensor, TandemError* error) {
  const ScopedArchive& scoped = *static_cast<ScopedArchive*>(context);
  return sdk::guard(error, [&] { scoped.archive.get(scoped.prefix + name, *tensor); });
}

int32_t shape(void* context, const char* name, const int64_t** extents) {
  if (contains(context, name) == 0) return -1;
  const auto& [archive, prefix] = *static_cast<ScopedArchive*>(context);
  const std::vector<int64_t>& stored = archive.at(prefix + name).shape;
  *extents = stored.data();
  return static_cast<int32_t>(stored.size());
}

// Why the plan is invalid. Empty if it is valid.
std::string plan_problem(const TandemPlan& plan, const TandemAlgorithmApi& api,
                         const Spaces& spaces) {
  for (const TandemValue& list : {plan.stores, plan.stores_next}) {
    for (const std::string group : std::span(list.texts, list.count)) {
      if (spaces.find_group(group) >= 0) continue;
      return fmt::format("needs the group \"{0}\"; add task.observations.{0}", group);
    }
  }
  const std::span stored(plan.stores.texts, plan.stores.count);
  if (plan.privileged_group != nullptr &&
      std::count(stored.begin(), stored.end(), std::string_view(plan.privileged_group)) == 0) {
    return "plans to act on a group that it does not store";
  }
  if (plan.hidden_width < 0 || plan.hidden_width > plan.state_width) {
    return "plans a hidden state that its state does not hold";
  }
  if ((plan.hidden_width > 0 || plan.imitates != 0) && plan.schedule != TANDEM_SCHEDULE_ON_POLICY) {
    return "plans memory or a teacher, which need the synchronous on-policy schedule";
  }
  if ((plan.observes != 0 && api.observe == nullptr) ||
      (plan.inference_width > 0 && api.infer == nullptr)) {
    return "lacks a function that its plan needs";
  }
  // More than any memory holds, and low enough that row counts cannot overflow.
  constexpr double kMaxRows = 1e15;
  if (plan.envs < 1 || plan.steps < 1) return "plans no steps";
  if (1.0 * plan.envs * plan.steps * (1.0 * plan.cycles + plan.staged_rollouts) > kMaxRows) {
    return "plans more steps than any memory holds; lower envs or its steps";
  }
  switch (plan.schedule) {
    case TANDEM_SCHEDULE_ON_POLICY:
      return "";
    case TANDEM_SCHEDULE_ASYNC_ON_POLICY:
      return plan.staged_rollouts < 1 ? "plans to stage no rollout" : "";
    case TANDEM_SCHEDULE_OFF_POLICY:
      return std::min({plan.replay_steps, plan.batches, plan.batch_rows, plan.return_steps}) < 1
                 ? "plans to draw nothing from replay"
                 : "";
    default:
      return "needs a schedule that this release of Tandem lacks";
  }
}

}  // namespace

Learner::Learner(const Catalog& catalog, const Section& algorithm, const Spaces& spaces,
                 const Device& device, const LearnerOptions& options)
    : Learner(catalog.select("algorithm", algorithm.text("plugin", kDefaultAlgorithm), algorithm,
                             "plugin", device.provider().plugin->runtime),
              algorithm, spaces, device, options) {}

Learner::Learner(const Provider& provider, const Section& algorithm, const Spaces& spaces,
                 const Device& device, const LearnerOptions& options)
    : device_(device), provider_(provider), api_(load_algorithm(provider_)) {
  algorithm.set_resolved("plugin", provider_.offer->name);
  const GroupSpace& actor = spaces.groups[kActorGroup];
  const GroupSpace& critic = spaces.groups[kCriticGroup];
  const GroupList groups(spaces.groups);
  const TandemLearnerArgs args{
      .struct_size = sizeof(TandemLearnerArgs),
      .settings = algorithm.table(),
      .preset = options.preset.c_str(),
      .seed = options.seed,
      .envs = options.envs,
      .observation_width = actor.width,
      .critic_observation_width = critic.width,
      .action_width = spaces.action,
      .device = &device.info(),
      .observation_mirror = actor.mirror.view(),
      .critic_observation_mirror = critic.mirror.view(),
      .action_mirror = spaces.action_mirror.view(),
      .mirror_problem = spaces.mirror_problem.empty() ? nullptr : spaces.mirror_problem.c_str(),
      .group_count = spaces.groups.size(),
      .groups = groups.data(),
      .control_dt = spaces.control_dt};
  handle_ = create(api_.destroy, api_.create, &args);
  algorithm.finish();
  plan_ = sdk::upgrade(api_.plan(handle_.get()));
  plan_.cycles = std::max(plan_.cycles, 1);
  if (const std::string fault = plan_problem(plan_, api_, spaces); !fault.empty()) {
    algorithm.reject("plugin", "\"" + provider_.offer->name + "\" " + fault);
  }
  schema_ = Schema(spaces, plan_);
  if (plan_.privileged_group != nullptr)
    privileged_group_ = spaces.find_group(plan_.privileged_group);
}

void Learner::start(const Group& learners, bool device_sums) {
  peers_ = std::make_unique<Peers>(learners, device_, device_sums);
  const TandemStartArgs args{sizeof(args), &device_.api(), device_.handle(), device_.stream(),
                             peers_->table()};
  sdk::call(api_.start, handle_.get(), &args);
}

Metrics Learner::update(const TandemExperience& experience, const StopFlag& stop) {
  std::vector<double> values(plan_.metrics.count);
  const TandemUpdateArgs args{
      sizeof(args), &experience, values.data(), const_cast<StopFlag*>(&stop),
      [](void* flag) -> int32_t { return static_cast<const StopFlag*>(flag)->load() ? 1 : 0; }};
  sdk::call(api_.update, handle_.get(), &args);
  Metrics metrics;
  for (size_t i = 0; i < values.size(); ++i) {
    metrics.emplace_back(std::string(kPrefix) + plan_.metrics.texts[i], values[i]);
  }
  return metrics;
}

Handle<TandemPolicy> Learner::snapshot() const {
  return create(api_.release, api_.snapshot, handle_.get());
}

void Learner::save(Archive& archive, TandemPart part, const std::string& prefix) const {
  ScopedArchive scoped{archive, prefix};
  const TandemArchive table{sizeof(table), &scoped, put, contains, shape};
  sdk::call(api_.save, handle_.get(), &table, part);
}

void Learner::load(const Archive& archive, TandemPart part, const std::string& prefix) {
  ScopedArchive scoped{const_cast<Archive&>(archive), prefix};
  const TandemArchive table{sizeof(table), &scoped, get, contains, shape};
  sdk::call(api_.load, handle_.get(), &table, part);
}

sdk::Texts Learner::warm_start(const Archive& archive, const std::vector<int32_t>& stored_column,
                               bool same_critic_inputs) {
  const std::string prefix = kPrefix;
  ScopedArchive scoped{const_cast<Archive&>(archive), prefix};
  const TandemArchive table{sizeof(table), &scoped, get, contains, shape};
  sdk::Texts notes;
  const TandemWarmStartArgs args{
      sizeof(args),
      &table,
      stored_column.data(),
      same_critic_inputs ? 1 : 0,
      &notes,
      [](void* list, const char* note) { static_cast<sdk::Texts*>(list)->emplace_back(note); }};
  sdk::call(api_.warm_start, handle_.get(), &args);
  return notes;
}

void Learner::export_onnx(const TandemOnnxBuilder& builder) const {
  sdk::call(api_.export_onnx, handle_.get(), &builder);
}

}  // namespace tandem
