// Which ranks learn and which collect. The first ranks learn. The rest are assigned to them
// round-robin and split their learner's environments. If there are none, learners collect too.
#pragma once

#include <vector>

#include "cluster/group.hpp"

namespace tandem {

// The range of a learner's environments that one rank steps.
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

  // The slices of this rank's learner, in order. Their sizes differ by at most 1.
  std::vector<EnvSlice> slices(int envs) const {
    if (collectors() == 0) return {{all.rank(), 0, envs}};
    const int count = (all.ranks() - 1 - learner()) / learners;
    std::vector<EnvSlice> slices;
    for (int i = 0, first = 0; i < count; first += slices[i++].count) {
      slices.push_back({learner() + (i + 1) * learners, first, (envs - first) / (count - i)});
    }
    return slices;
  }
  // This rank's slice. The rank must be one that collects.
  EnvSlice own_slice(int envs) const {
    return slices(envs)[collectors() == 0 ? 0 : all.rank() / learners - 1];
  }

  Group all;
  int learners = 1;
  // The learning ranks and the collecting ranks. They are separate groups even if every rank does
  // both, since different threads use them.
  Group learning, collecting;
};

}  // namespace tandem
