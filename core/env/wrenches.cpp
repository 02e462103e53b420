#include "env/wrenches.hpp"

#include <algorithm>

namespace tandem {
namespace {

constexpr const char* kWrenchState = "env/wrenches";
constexpr ptrdiff_t kWrench = TANDEM_WRENCH_WIDTH;

}  // namespace

Wrenches::Wrenches(const Task& task, const TandemPhysicsArrays& physics, int envs)
    : slots_(task.wrench_slots),
      sums_(physics.wrenches),
      envs_(envs),
      own_(envs, static_cast<int>(kWrench * std::ssize(slots_))),
      for_terms_(physics) {
  for_terms_.wrenches = {own_[0], own_.width()};
}

void Wrenches::clear(int env) { std::fill(own_[env], own_[env + 1], 0.0); }

void Wrenches::sum(TandemRange range) const {
  for (int env = range.first; !slots_.empty() && env < range.first + range.count; ++env) {
    double* sums = row(sums_, env);
    std::fill_n(sums, sums_.width, 0.0);
    for (ptrdiff_t i = 0; i < own_.width(); ++i) {
      sums[kWrench * slots_[i / kWrench] + i % kWrench] += own_[env][i];
    }
  }
}

void Wrenches::save(Archive& archive) const {
  if (!slots_.empty()) archive.put(kWrenchState, *own_.view());
}

void Wrenches::restore(const Archive& archive) {
  if (archive.tensors.contains(kWrenchState)) return archive.get(kWrenchState, *own_.view());
  // Under ABI 1.0 only the sums were stored. A push on a body that terms share ends early.
  for (int env = 0; env < envs_; ++env) {
    clear(env);
    for (ptrdiff_t i = 0; i < std::ssize(slots_); ++i) {
      if (std::count(slots_.begin(), slots_.end(), slots_[i]) > 1) continue;
      std::copy_n(row(sums_, env) + kWrench * slots_[i], kWrench, own_[env] + kWrench * i);
    }
  }
}

}  // namespace tandem
