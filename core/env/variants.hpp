// A task's variants: each has an equal block of the environments, and may have a model of its own.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "env/model.hpp"
#include "env/scene.hpp"

namespace tandem {

struct Variant {
  std::string name;  // empty for the only one of a task that lists none
  const Model* model = nullptr;
  int episode_steps = 0;
  // For each of the layout's parameters, the lowest and highest value that events give it.
  std::deque<std::array<double, 2>> parameter_ranges{};

  std::optional<Scene> own_scene{}, task_scene{};
  std::optional<Model> own_model{};
};

class Variants {
 public:
  static constexpr size_t kMost = 256;

  // `model` is the task's own, which a variant has unless it gives a "model" or a "scene".
  Variants(const Catalog& catalog, const Section& task, const Section& physics,
           const std::string& model_file, const Model& model);

  int count() const { return static_cast<int>(all_.size()); }
  bool are_listed() const { return !all_.front().name.empty(); }
  Variant& operator[](int index) { return all_[index]; }
  const Variant& operator[](int index) const { return all_[index]; }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }
  sdk::Texts names() const;

  // The one that the task's "variant" gives all environments to, or -1.
  int chosen() const { return chosen_; }
  // That of the first environment.
  const Variant& first() const { return all_[std::max(chosen_, 0)]; }
  // Each variant's environments, in order. Some blocks may be empty.
  std::vector<TandemRange> blocks(int envs) const;
  // The blocks that are not empty, with their models; or one, if all have the task's model.
  std::vector<ModelBlock> model_blocks(int envs) const;

 private:
  std::deque<Variant> all_;
  int chosen_ = -1;
};

}  // namespace tandem
