// A learner under test, and the feed that gives it synthetic experience.
#pragma once

#include "host/config.hpp"
#include "pipeline/feed.hpp"
#include "pipeline/learner.hpp"

namespace tandem::conformance {

// How a policy is to act in one step.
struct Acting {
  TandemRange range;
  bool explore = true;
  uint64_t random_key = 1, step = 0;
  const float* inferred = nullptr;
};

struct Subject {
  static constexpr int kEnvs = 256, kObservations = 29, kCriticObservations = 32, kActions = 3;
  static constexpr TandemRange kAllEnvs{0, kEnvs, 0};

  // `algorithm` is the run manifest's section.
  Subject(const Provider& provider, const Section& algorithm, const Device& device);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() { device.drain(); }

  // Fills the slot with random observations, and rewards that the policy's actions can raise.
  void fill_random_rollout(int64_t cycle) const;
  // Runs one cycle on the slot's rollout. Returns whether there was an update.
  bool learn(int64_t cycle);
  Archive state() const;

  // Acts on one step of the slot's rollout, and writes the actions there. Returns them all.
  std::vector<float> act(const TandemPolicy& policy, const Acting& how,
                         int64_t rollout_step = 0) const;

  const Device& device;
  Learner learner;
  const FeedLayout layout;
  ExperienceSlot slot;
  Feed feed;
};

}  // namespace tandem::conformance
