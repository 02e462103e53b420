// Proximal policy optimisation (Schulman et al., arXiv 1707.06347).
#include <ATen/TensorOperators.h>

#include "on_policy/on_policy_learner.hpp"

namespace tandem::algos {
namespace {

class Ppo : public OnPolicyLearner {
 public:
  explicit Ppo(const TandemLearnerArgs& args) : OnPolicyLearner(args, /*asynchronous=*/false) {}

  void update(const TandemUpdateArgs& args) override {
    const TandemExperience experience = sdk::upgrade(args.experience);
    // One shuffle serves all epochs, so a minibatch is a slice and costs no copy.
    const Tensor order = shuffle(valid_steps(experience), 0);
    const Rows rows = prepare(experience, order, args);
    const Tensor old_sigma = sigma();

    for (int epoch = 0; epoch < settings_.epochs; ++epoch) run_epoch(rows, old_sigma, args);
    // The normalisers move only now, so that the update saw what the policy saw when it acted.
    update_normalizers(experience, order);
    finish_update(args);
  }

 private:
  void optimize(const Tensor& kl) override {
    adapt_learning_rate(kl, kPpoRateRule);
    weights_->actor_optimizer.step(weights_->rate, settings_.max_gradient_norm);
    weights_->critic_optimizer.step(weights_->rate, settings_.max_gradient_norm);
  }

  Rows prepare(const TandemExperience& experience, const Tensor& order,
               const TandemUpdateArgs& args) const {
    const auto ordered = [&](const Tensor& steps) {
      return steps.flatten().index_select(0, order);
    };
    const Values estimate = values(experience, args);
    const Tensor advantage =
        ordered(compute_gae(borrow(experience.reward, device_), borrow(experience.end, device_),
                           estimate.value, estimate.next_value, settings_.gamma, settings_.lambda));
    const Tensor old_value = ordered(estimate.value);
    const Tensor extra = pick(experience.extra, order);
    Rows rows{.observation = weights_->actor_normalizer(pick(experience.observation, order)),
              .critic_observation = estimate.observation.index_select(0, order),
              .action = pick(experience.action, order),
              .old_mean = extra.slice(1, 0, -1).contiguous(),
              .old_log_prob = extra.select(1, -1).contiguous(),
              .old_value = old_value,
              .advantage = standardize(advantage, peers_),
              .target = advantage + old_value};
    add_mirror_images(experience, order, rows);
    return rows;
  }
};

}  // namespace

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args) {
  return std::make_unique<Ppo>(args);
}

}  // namespace tandem::algos
