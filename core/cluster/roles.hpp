// Which ranks learn and which collect. The first ranks learn. The rest are dealt out to them in
// turn, and share their learner's environments; if there are none, each learner collects its own.
#pragma once

#include <vector>

#include "cluster/group.hpp"

namespace tandem {

// The environments of a learner's that one rank steps.
struct EnvSlice {
  int rank;
  int first, count;
};

struct Roles {
  // This process alone.
  Roles() = default;
  // Collective.
  Roles(const Group& all, int learners)
      : all(all),
        learners(learners),
        learning(all.split(learns() ? 0 : 1)),
        collecting(all.split(collects() ? 0 : 1)) {}

  int collectors() const { return all.ranks() - learners; }
  bool is_root() const { return all.rank() == 0; }
  bool learns() const { return all.rank() < learners; }
  bool collects() const { return !learns() || collectors() == 0; }
  // This rank, or the one that it collects for.
  int learner() const { return all.rank() % learners; }

  // Those of this rank's learner, in order. They differ by one environment at most.
  std::vector<EnvSlice> slices(int envs) const {
    if (collectors() == 0) return {{all.rank(), 0, envs}};
    const int count = (all.ranks() - 1 - learner()) / learners;
    std::vector<EnvSlice> slices;
    for (int i = 0, first = 0; i < count; first += slices[i++].count) {
      slices.push_back({learner() + (i + 1) * learners, first, (envs - first) / (count - i)});
    }
    return slices;
  }
  // Of a rank that collects.
  EnvSlice own_slice(int envs) const {
    return slices(envs)[collectors() == 0 ? 0 : all.rank() / learners - 1];
  }

  Group all;
  int learners = 1;
  // For the ranks that do so. They are two groups even if all do both, since two threads use them.
  Group learning, collecting;
};

}  // namespace tandem
