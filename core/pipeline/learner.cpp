#include "pipeline/learner.hpp"

namespace tandem {
namespace {

const std::string kPrefix = "learner/";

int32_t contains(void* archive, const char* name) {
  return static_cast<const Archive*>(archive)->tensors.contains(kPrefix + name) ? 1 : 0;
}

TandemStatus put(void* archive, const char* name, const DLTensor* tensor, TandemError* error) {
  return sdk::guard(error, [&] { static_cast<Archive*>(archive)->put(kPrefix + name, *tensor); });
}

TandemStatus get(void* archive, const char* name, const DLTensor* tensor, TandemError* error) {
  return sdk::guard(error,
                    [&] { static_cast<const Archive*>(archive)->get(kPrefix + name, *tensor); });
}

}  // namespace

Learner::Learner(const Catalog& catalog, const Section& algorithm, const Task& task,
                 const Device& device, const LearnerOptions& options)
    : device_(device),
      provider_(catalog.select("algorithm", algorithm.text("plugin", "ppo"), algorithm, "plugin",
                               device.provider().plugin->runtime)),
      api_(load_algorithm(provider_)) {
  algorithm.settle("plugin", provider_.offer->name);
  const TandemLearnerArgs args{.struct_size = sizeof(TandemLearnerArgs),
                               .settings = algorithm.table(),
                               .preset = options.preset.c_str(),
                               .seed = options.seed,
                               .envs = options.envs,
                               .observation_width = task.observation_width(),
                               .critic_observation_width = task.critic_observation_width(),
                               .action_width = task.action_width(),
                               .device = &device.info()};
  handle_ = create(api_.destroy, api_.create, &args);
  algorithm.finish();
  plan_ = sdk::upgrade(api_.plan(handle_.get()));
}

void Learner::start() {
  const TandemStartArgs args{sizeof(args), &device_.api(), device_.handle(), device_.stream(),
                             nullptr};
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
    metrics.emplace_back(kPrefix + plan_.metrics.texts[i], values[i]);
  }
  return metrics;
}

Handle<TandemPolicy> Learner::snapshot() const {
  return create(api_.release, api_.snapshot, handle_.get());
}

void Learner::save(Archive& archive) const {
  const TandemArchive table{sizeof(table), &archive, put, contains};
  sdk::call(api_.save, handle_.get(), &table);
}

void Learner::load(const Archive& archive, TandemLoad what) {
  const TandemArchive table{sizeof(table), const_cast<Archive*>(&archive), get, contains};
  sdk::call(api_.load, handle_.get(), &table, what);
}

void Learner::export_onnx(const TandemOnnxBuilder& builder) const {
  sdk::call(api_.export_onnx, handle_.get(), &builder);
}

}  // namespace tandem
