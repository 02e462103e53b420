// The wrenches that terms apply. Each term has its own, and the engine gets their sum on each body.
#pragma once

#include "env/table.hpp"
#include "env/task.hpp"

namespace tandem {

class Wrenches {
 public:
  Wrenches(const Task& task, const TandemPhysicsArrays& physics, int envs);

  // The physics arrays, with the terms' own columns in place of the engine's wrenches.
  const TandemPhysicsArrays& for_terms() const { return for_terms_; }
  void clear(int env);
  void sum(TandemRange range) const;

  void save(Archive& archive) const;
  // Call it after the physics arrays are restored.
  void restore(const Archive& archive);

 private:
  const std::vector<int32_t>& slots_;
  const TandemRows sums_;
  const int envs_;
  Table<double> own_;
  TandemPhysicsArrays for_terms_;
};

}  // namespace tandem
