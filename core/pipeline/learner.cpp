#include "pipeline/learner.hpp"

#include <algorithm>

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

// What is wrong with a plan, or null.
const char* fault_in(const TandemPlan& plan, const TandemAlgorithmApi& api) {
  if ((plan.observes != 0 && api.observe == nullptr) ||
      (plan.inference_width > 0 && api.infer == nullptr)) {
    return "lacks a function that its plan needs";
  }
  // Far above any memory, and low enough that counts of rows cannot overflow.
  constexpr double kMostRows = 1e15;
  if (plan.envs < 1 || plan.steps < 1) return "plans no steps";
  if (1.0 * plan.envs * plan.steps * (1.0 * plan.cycles + plan.staged_rollouts) > kMostRows) {
    return "plans more steps than any memory holds; lower envs or its steps";
  }
  switch (plan.schedule) {
    case TANDEM_SCHEDULE_ON_POLICY:
      return nullptr;
    case TANDEM_SCHEDULE_ASYNC_ON_POLICY:
      return plan.staged_rollouts < 1 ? "plans to stage no rollout" : nullptr;
    case TANDEM_SCHEDULE_OFF_POLICY:
      return std::min({plan.replay_steps, plan.batches, plan.batch_rows, plan.return_steps}) < 1
                 ? "plans to draw nothing from replay"
                 : nullptr;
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
  algorithm.settle("plugin", provider_.offer->name);
  const TaskMirrors& mirrors = spaces.mirrors;
  const TandemLearnerArgs args{
      .struct_size = sizeof(TandemLearnerArgs),
      .settings = algorithm.table(),
      .preset = options.preset.c_str(),
      .seed = options.seed,
      .envs = options.envs,
      .observation_width = spaces.observation,
      .critic_observation_width = spaces.critic_observation,
      .action_width = spaces.action,
      .device = &device.info(),
      .observation_mirror = mirrors.observation.view(),
      .critic_observation_mirror = mirrors.critic_observation.view(),
      .action_mirror = mirrors.action.view(),
      .mirror_problem = mirrors.problem.empty() ? nullptr : mirrors.problem.c_str()};
  handle_ = create(api_.destroy, api_.create, &args);
  algorithm.finish();
  plan_ = sdk::upgrade(api_.plan(handle_.get()));
  plan_.cycles = std::max(plan_.cycles, 1);
  widths_ = {spaces.observation, spaces.critic_observation, spaces.action, plan_.extra_width};
  if (const char* fault = fault_in(plan_, api_)) {
    algorithm.reject("plugin", "\"" + provider_.offer->name + "\" " + fault);
  }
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
  const TandemArchive table{sizeof(table), &scoped, put, contains};
  sdk::call(api_.save, handle_.get(), &table, part);
}

void Learner::load(const Archive& archive, TandemPart part, const std::string& prefix) {
  ScopedArchive scoped{const_cast<Archive&>(archive), prefix};
  const TandemArchive table{sizeof(table), &scoped, get, contains};
  sdk::call(api_.load, handle_.get(), &table, part);
}

void Learner::export_onnx(const TandemOnnxBuilder& builder) const {
  sdk::call(api_.export_onnx, handle_.get(), &builder);
}

}  // namespace tandem
