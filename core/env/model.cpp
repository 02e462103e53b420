#include "env/model.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "host/config.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// By TandemObjectType.
const std::array<std::string, 5> kTypeNames = {"body", "joint", "geom", "site", "actuator"};

int index_of(const sdk::Texts& names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return name.empty() || found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

}  // namespace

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

sdk::Texts Model::names(TandemObjectType type) const {
  const TandemNames names =
      std::array{info_.bodies, info_.joints, info_.geoms, info_.sites, info_.actuators}.at(type);
  return {names.names, names.names + names.count};
}

int Model::find(TandemObjectType type, const std::string& name, const sdk::Settings& settings,
                const char* key) const {
  const int index = index_of(names(type), name);
  if (index >= 0) return index;
  settings.reject(key, fmt::format("{} has no {} \"{}\"; {}", path_, kTypeNames.at(type), name,
                                   suggest(name, names(type))));
}

TandemFrame Model::find_frame(const std::string& name, const sdk::Settings& settings,
                              const char* key) const {
  sdk::Texts choices;
  for (const TandemObjectType type : {TANDEM_OBJECT_BODY, TANDEM_OBJECT_SITE, TANDEM_OBJECT_GEOM}) {
    if (const std::string prefix = kTypeNames.at(type) + ":"; name.starts_with(prefix)) {
      return {type, find(type, name.substr(prefix.size()), settings, key)};
    }
    const sdk::Texts of_type = names(type);
    if (const int index = index_of(of_type, name); index >= 0) return {type, index};
    choices.insert(choices.end(), of_type.begin(), of_type.end());
  }
  settings.reject(key, fmt::format("{} has no body, site or geom \"{}\"; {}", path_, name,
                                   suggest(name, choices)));
}

}  // namespace tandem
