// Proximal policy optimisation (Schulman et al., arXiv 1707.06347).
#pragma once

#include "on_policy/on_policy_learner.hpp"

namespace tandem::algos {

class Ppo : public OnPolicyLearner {
 public:
  explicit Ppo(const TandemLearnerArgs& args, Additions additions = {})
      : OnPolicyLearner(args, /*asynchronous=*/false, std::move(additions)) {}

  void start(const TandemStartArgs& args) override;
  void load(const TandemArchive& archive, TandemPart part) override;
  void save(const TandemArchive& archive, TandemPart part) override;
  void update(const TandemUpdateArgs& args) override;

 private:
  void optimize(const Tensor& kl) override;
  Sequences sequences(const TandemExperience& experience);
  Rows prepare(const TandemExperience& experience, const Tensor& order,
               const TandemUpdateArgs& args) const;

  Tensor has_stepped_;      // in this update; a tensor, so that a captured graph reads it
  Tensor mirrored_hidden_;  // [N, hidden_width], with memory and mirror images
};

}  // namespace tandem::algos
