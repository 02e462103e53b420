// The meaning of a network's inputs and outputs. A checkpoint stores it, because weights of the
// right shape would otherwise load silently under a different layout.
#pragma once

#include "env/task.hpp"
#include "host/archive.hpp"

namespace tandem {

// Equal but for rounding, which differs between engines. A number stands for a list of its copies.
bool are_close(const Json& a, const Json& b);

class Signature {
 public:
  // kCritic checks everything that kActor does, plus the critic's own terms.
  enum class Network { kActor, kCritic };

  using Layout = std::vector<ObservationGroup::PlacedTerm>;

  // `algorithm` is the resolved section of the manifest. `actor` stands in for the actor's terms.
  Signature(const Task& task, const Json& algorithm, const Layout& actor);
  Signature(const Task& task, const Json& algorithm)
      : Signature(task, algorithm, task.actor().layout) {}

  // The terms of the task's actor that the archive's actor also saw, in that order and at their
  // present columns. It is empty if one is missing.
  static Layout find_stored_inputs(const Task& task, const Archive& archive);
  // The parts of a checkpoint that `mismatch` reads.
  static Archive stored_in(const Archive& archive);

  void record(Archive& archive) const { archive.add(stored_); }
  // The first difference for that network, with the fix. Empty if there is none.
  std::string mismatch(const Archive& archive, Network network) const;
  // Throws the mismatch, if there is one.
  void check(const Archive& archive, Network network) const;

 private:
  Archive stored_;
};

}  // namespace tandem
