// Asynchronous PPO: IMPACT (arXiv 1912.00167) with V-trace (arXiv 1802.01561). Rollouts come from
// older behaviour policies, and the trust region lies around a target policy.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>

#include "on_policy/on_policy_learner.hpp"

namespace tandem::algos {
namespace {

class Appo : public OnPolicyLearner {
 public:
  explicit Appo(const TandemLearnerArgs& args) : OnPolicyLearner(args, /*asynchronous=*/true) {}

  void start(const TandemStartArgs& args) override {
    OnPolicyLearner::start(args);
    target_ = weights_->actor.model.parameters().detach().clone();
  }

  void load(const TandemArchive& archive, TandemPart part) override {
    OnPolicyLearner::load(archive, part);
    // TANDEM_PART_WEIGHTS excludes the target actor, so that PPO's weights can be loaded.
    if (part == TANDEM_PART_WEIGHTS) target_.copy_(weights_->actor.model.parameters().detach());
  }

  void warm_start(const TandemWarmStartArgs& args) override {
    OnPolicyLearner::warm_start(args);
    target_.copy_(weights_->actor.model.parameters().detach());
  }

  void update(const TandemUpdateArgs& args) override {
    const TandemExperience experience = sdk::upgrade(args.experience);
    const Tensor valid = valid_steps(experience).to(device_);
    update_normalizers(experience, valid);
    const Tensor target_sigma = weights_->actor.sigma(target_);
    const Rows rows = prepare(experience, valid, target_sigma, args);

    for (int epoch = 0; epoch < settings_.epochs; ++epoch) {
      const Tensor order = shuffled(at::arange(valid.size(0)), shuffle_random(epoch)).to(device_);
      const Rows ordered =
          rows.map([&](const Tensor& column) { return column.index_select(0, order); });
      run_epoch(split_rows(ordered, settings_.minibatches), target_sigma, args);
    }
    target_.lerp_(weights_->actor.model.parameters().detach(), settings_.tau);
    finish_update(args);
  }

 private:
  void optimize(const Tensor& kl) override {
    adapt_learning_rate(kl, kAppoRateRule);
    Adam::step({&weights_->actor.optimizer, &weights_->critic_optimizer}, rate(),
               settings_.max_gradient_norm);
  }

  NamedTensors list(TandemPart part) const override {
    NamedTensors tensors = OnPolicyLearner::list(part);
    if (part == TANDEM_PART_ALL) tensors.emplace_back("target_actor", target_);
    return tensors;
  }

  Rows prepare(const TandemExperience& experience, const Tensor& valid, const Tensor& target_sigma,
               const TandemUpdateArgs& args) const {
    const auto flat = [&](const DLTensor& column) { return borrow(column, device_).flatten(0, 1); };
    const Tensor end = borrow(experience.end, device_);
    const Values estimate = values(experience, args);
    const Tensor observation = weights_->actor.normalizer(flat(experience.observation));
    const Tensor action = flat(experience.action);
    const Tensor target_mean = evaluate(weights_->actor.model, target_, observation, args);
    const Tensor target_log_prob = log_prob(action, target_mean, target_sigma);
    const Tensor behaviour_log_prob = flat(experience.extra).select(1, -1);

    const VTrace trace =
        v_trace(rewards(experience), end, estimate.value, estimate.next_value,
                (target_log_prob - behaviour_log_prob).exp().view_as(end),
                {settings_.gamma, settings_.lambda, settings_.rho_limit, settings_.trace_limit});
    const Rows all{.observation = observation,
                   .critic_observation = estimate.observation,
                   .action = action,
                   .old_mean = target_mean,
                   .old_log_prob = impact_log_denominator(behaviour_log_prob, target_log_prob),
                   .old_value = estimate.value.flatten(),
                   .advantage = trace.advantage.flatten(),
                   .target = trace.target.flatten()};
    Rows rows = all.map([&](const Tensor& column) { return column.index_select(0, valid); });
    rows.advantage = standardize(rows.advantage, peers_);
    complete_rows(experience, valid, rows);
    return rows;
  }

  Tensor target_;  // the target actor's parameters
};

}  // namespace

std::unique_ptr<TandemLearner> make_appo(const TandemLearnerArgs& args) {
  return std::make_unique<Appo>(args);
}

}  // namespace tandem::algos
