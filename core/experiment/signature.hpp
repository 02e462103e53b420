// What a network's inputs and outputs mean. Weights that meet other meanings would load without
// complaint and act wrongly, so a checkpoint states them.
#pragma once

#include "env/task.hpp"
#include "host/archive.hpp"

namespace tandem {

class Signature {
 public:
  // The critic depends on all that the actor does.
  enum class Network { kActor, kCritic };

  // `algorithm` is the resolved section of the manifest.
  Signature(const Task& task, const Json& algorithm);

  void record(Archive& archive) const { archive.add(stored_); }
  // The first thing that differs for that network, with the fix. Empty if nothing does.
  std::string mismatch(const Archive& archive, Network network) const;
  // Throws it.
  void check(const Archive& archive, Network network) const;

 private:
  Archive stored_;
};

}  // namespace tandem
