// A robot model, loaded by a physics plugin.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "host/loader.hpp"
#include "tandem/sdk/model_names.hpp"

namespace tandem {

class Model {
 public:
  // `physics` is the run manifest's section: it selects the plugin, which reads the rest of it.
  // "auto" takes the first engine that supports the model.
  Model(const Catalog& catalog, const Section& physics, std::string path);
  Model(const Provider& provider, const Section& physics, std::string path);

  const Provider& provider() const { return provider_; }
  // Why "auto" skipped each engine of higher priority.
  const sdk::Texts& skip_reasons() const { return skip_reasons_; }
  void warn_of_fallback() const;
  const TandemPhysicsApi& api() const { return api_; }
  const TandemModel* handle() const { return handle_.get(); }
  const TandemModelInfo& info() const { return info_; }
  const std::string& path() const { return path_; }

  bool can(uint64_t capability) const { return (api_.capabilities & capability) != 0; }
  int lanes() const { return api_.lanes != nullptr ? api_.lanes(handle()) : 1; }
  double nominal(TandemParameter parameter) const { return api_.nominal(handle(), parameter); }

  // Finds objects, and rejects `key` of `settings` if there is none.
  sdk::ModelNames names(const sdk::Settings& settings, const char* key) const {
    return {info_, path_, settings, key};
  }
  // The model that computes sensors: this one, or else the fallback if its indices agree, or null.
  const Model* sensor_model() const;

 private:
  // Serves TandemModelInfo.fallback. It loads nothing until a term asks.
  struct Fallback {
    const TandemModelInfo* describe();

    std::string path;
    std::vector<Provider> untried{};
    std::unique_ptr<Model> model{};
  };

  void open(const Provider& provider, const Section& physics);

  std::string path_;
  sdk::Texts skip_reasons_;
  Provider provider_{};
  TandemPhysicsApi api_{};
  Handle<TandemModel> handle_{nullptr, nullptr};
  TandemModelInfo info_{};
  std::unique_ptr<Fallback> fallback_ = std::make_unique<Fallback>(Fallback{path_});
};

// The environments that one model simulates.
struct ModelBlock {
  const Model* model;
  TandemRange range;
};

// The environments that both ranges hold, with the worker of the first.
inline TandemRange overlap(TandemRange range, TandemRange block) {
  const int first = std::max(range.first, block.first);
  const int end = std::min(range.first + range.count, block.first + block.count);
  return {first, std::max(end - first, 0), range.worker};
}

}  // namespace tandem
