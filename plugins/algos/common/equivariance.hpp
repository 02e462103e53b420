// An actor and critics that commute with the robot's mirror, because their weights are tied. Their
// gradient on a row's mirror image is the image of that on the row, so the images need not be run.
#pragma once

#include "common/adam.hpp"
#include "common/mirrors.hpp"
#include "nn/network.hpp"

namespace tandem::algos {

// Of the parameters; see Network::parameter_mirror.
struct ParameterMirrors {
  // For each parameter: its source and sign here, the same on the device, and its image.
  static constexpr int kFloatsPerParameter = 6;

  sdk::Mirror actor, critic;
};

// algorithm.equivariant, which is on by default where the rest of the settings allow it.
bool read_equivariant(const PresetSettings& settings, bool is_allowed, const Network& actor,
                      const Network& critic);

// Adds values that move as those of `other` do, and keep their signs.
void append_unsigned(sdk::Mirror& mirror, const sdk::Mirror& other);

class Equivariance {
 public:
  // Ties the initial weights, unless there are no mirrors.
  Equivariance(const ParameterMirrors& mirrors, Adam& actor, Adam& critic);
  Equivariance(const Equivariance&) = delete;
  Equivariance& operator=(const Equivariance&) = delete;

  bool holds() const { return holds_; }
  // Call these after loading weights. If those are not tied, they stay free.
  void check();
  void check(const TandemWarmStartArgs& args);

 private:
  std::array<std::pair<SignedPermutation, Adam*>, 2> networks_;
  bool holds_ = false;
};

}  // namespace tandem::algos
