// What PPO and APPO share: a Gaussian actor, a critic, the clipped losses, and extensions. T steps,
// N environments, B rows, A actions.
#pragma once

#include "common/torch_learner.hpp"
#include "on_policy/fused_update.hpp"
#include "on_policy/gaussian_actor.hpp"
#include "on_policy/on_policy_math.hpp"
#include "on_policy/on_policy_settings.hpp"

namespace tandem::algos {

class OnPolicyLearner : public TorchLearner {
 public:
  OnPolicyLearner(const TandemLearnerArgs& args, bool asynchronous, Additions additions = {});

  void start(const TandemStartArgs& args) override;
  void save(const TandemArchive& archive, TandemPart part) override;
  void load(const TandemArchive& archive, TandemPart part) override;
  void warm_start(const TandemWarmStartArgs& args) override;
  std::unique_ptr<TandemPolicy> snapshot() const override { return weights_->actor.snapshot(); }
  void export_onnx(const TandemOnnxBuilder& builder) const override {
    weights_->actor.export_onnx(builder);
  }

 protected:
  struct Values {
    Tensor observation;        // [T N, width], the critic's, normalised
    Tensor value, next_value;  // [T, N]; the second is from before any reset
  };
  struct Weights {
    Weights(const OnPolicySettings& settings, sdk::Random actor_random, sdk::Random critic_random,
            at::Device device);

    GaussianActor actor;
    Normalizer critic_normalizer;
    Model critic;
    Adam critic_optimizer;
    Tensor rate, updates;
    Mirrors mirrors;
    Equivariance equivariance;
  };

  NamedTensors list(TandemPart part) const override;
  // Steps both optimisers on the computed gradients. `kl` is KL(old policy || current policy).
  virtual void optimize(const Tensor& kl) = 0;
  // The learning rate after its decay.
  Tensor rate() const { return weights_->rate * rate_share_; }
  void adapt_learning_rate(const Tensor& kl, RateRule rule);

  // Steps of a [T, N, ...] column, by their index among all T N.
  Tensor gather_steps(const DLTensor& column, const Tensor& steps) const;
  // The indices of the steps that did not diverge, on the CPU.
  Tensor valid_steps(const TandemExperience& experience) const;
  // The generator that shuffles one epoch of this update.
  sdk::Random shuffle_random(int epoch) const;
  // Runs a network in minibatch-sized chunks, which bounds memory and the time between stop checks.
  Tensor evaluate(const Model& network, const Tensor& flat, const Tensor& input,
                  const TandemUpdateArgs& args) const;
  Values values(const TandemExperience& experience, const TandemUpdateArgs& args) const;
  // [T, N], with what extensions add.
  Tensor rewards(const TandemExperience& experience) const;
  // Adds mirror images and the extensions' columns.
  void complete_rows(const TandemExperience& experience, const Tensor& steps, Rows& rows) const;
  void update_normalizers(const TandemExperience& experience, const Tensor& steps);
  // One optimiser step on each minibatch, accumulating the metrics.
  void run_epoch(const std::vector<Minibatch>& minibatches, const Tensor& old_sigma,
                 const TandemUpdateArgs& args);
  void finish_update(const TandemUpdateArgs& args);

  const OnPolicySettings settings_;
  std::unique_ptr<Weights> weights_;

 private:
  // [B, A] for the rows, followed by the same for any mirror images.
  Tensor actor_means(const Minibatch& minibatch) const;
  // `loss`, if that is defined, plus the extensions' losses. Their metrics are appended.
  Tensor add_extension_losses(Tensor loss, const Rows& rows, const Extension::ActorOutputs& actor,
                              std::vector<Tensor>& metrics) const;
  // Each sets the gradients, and returns the metrics that are averaged over an update.
  Tensor autograd_losses(const Minibatch& minibatch, const Tensor& old_sigma);
  Tensor fused_losses(const Rows& rows, const Tensor& old_sigma);
  // One gradient step. Must be capturable; see Graphs::run.
  void learn(const Minibatch& minibatch, const Tensor& old_sigma);

  sdk::TextList metric_names_, stored_groups_, stored_next_groups_;  // the plan points to these
  // Each with its learning rate, which is undefined if it is the learner's.
  std::vector<std::pair<Adam*, Tensor>> extension_optimizers_;
  std::unique_ptr<FusedUpdate> fused_;
  Tensor rate_share_;
  Tensor metric_sums_;  // over an update's minibatches
};

}  // namespace tandem::algos
