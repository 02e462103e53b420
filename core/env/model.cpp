#include "env/model.hpp"

#include <algorithm>
#include <utility>

#include "host/config.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {

Model::Model(const Catalog& catalog, const Section& physics, std::string path)
    : path_(std::move(path)) {
  for (const Provider& provider : catalog.providers("physics")) {
    if (provider.offer->name == "mujoco" && provider.plugin->problem.empty()) {
      fallback_->untried.push_back(provider);
    }
  }
  const std::string name = physics.text("plugin", "auto");
  if (!equal_ignoring_case(name, "auto")) {
    open(catalog.select("physics", name, physics, "plugin"), physics);
    return;
  }
  const std::vector<Provider> candidates = catalog.ranked("physics", skip_reasons_, /*lowest=*/1);
  for (const Provider& candidate : candidates) {
    try {
      open(candidate, physics);
      return;
    } catch (const Error& error) {
      if (error.status() != TANDEM_UNSUPPORTED || &candidate == &candidates.back()) throw;
      skip_reasons_.push_back(candidate.offer->name + ": " + error.what());
    }
  }
  physics.reject("plugin",
                 "neither the simd nor the mujoco plugin can be used; run `tandem doctor`, or name "
                 "another engine with --sim");
}

Model::Model(const Provider& provider, const Section& physics, std::string path)
    : path_(std::move(path)) {
  open(provider, physics);
}

void Model::open(const Provider& provider, const Section& physics) {
  provider_ = provider;
  api_ = load_physics(provider);
  const TandemModelArgs args{sizeof(args), path_.c_str(), physics.table()};
  handle_ = create(api_.destroy_model, api_.load_model, &args);
  info_ = sdk::upgrade(api_.describe(handle()));
  info_.fallback_context = fallback_.get();
  info_.fallback = [](void* fallback) { return static_cast<Fallback*>(fallback)->describe(); };
  physics.set_resolved("plugin", provider.offer->name);
  physics.finish();
}

const TandemModelInfo* Model::Fallback::describe() {
  for (const Provider& provider : std::exchange(untried, {})) {
    try {
      Config defaults;
      auto loaded = std::make_unique<Model>(provider, defaults.root(), path);
      if (loaded->info().frame_pose == nullptr) continue;
      model = std::move(loaded);
      break;
    } catch (const std::exception&) {
      // Ignored: the requesting term reports what is missing.
    }
  }
  return model ? &model->info() : nullptr;
}

void Model::warn_of_fallback() const {
  for (const std::string& reason : skip_reasons_) {
    warn(fmt::format("using the slower engine {}, and not {}", provider_.offer->name, reason));
  }
}

const Model* Model::sensor_model() const {
  if (can(TANDEM_PHYSICS_SENSORS)) return this;
  const TandemModelInfo* other = fallback_->describe();
  if (other == nullptr || other->nq != info_.nq) return nullptr;
  for (const TandemObjectType type :
       {TANDEM_OBJECT_BODY, TANDEM_OBJECT_JOINT, TANDEM_OBJECT_GEOM, TANDEM_OBJECT_ACTUATOR}) {
    const TandemNames ours = sdk::names_of(info_, type);
    const TandemNames theirs = sdk::names_of(*other, type);
    const auto agree = [](std::string_view a, std::string_view b) { return a == b || b.empty(); };
    if (!std::equal(ours.names, ours.names + ours.count, theirs.names, theirs.names + theirs.count,
                    agree)) {
      return nullptr;
    }
  }
  return fallback_->model.get();
}

}  // namespace tandem
