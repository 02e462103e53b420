// What PPO and APPO share: a Gaussian actor, a critic, and the clipped losses. T steps,
// N environments, B rows, A actions.
#pragma once

#include "common/mirrors.hpp"
#include "nn/mlp.hpp"
#include "on_policy/on_policy_math.hpp"
#include "on_policy/on_policy_settings.hpp"
#include "common/torch_learner.hpp"

namespace tandem::algos {

class OnPolicyLearner : public TorchLearner {
 public:
  OnPolicyLearner(const TandemLearnerArgs& args, bool asynchronous);

  void start(const TandemStartArgs& args) override;
  void save(const TandemArchive& archive, TandemPart part) override;
  void load(const TandemArchive& archive, TandemPart part) override;
  std::unique_ptr<TandemPolicy> snapshot() const override;
  void export_onnx(const TandemOnnxBuilder& builder) const override;

 protected:
  // Some steps. Observations are normalised.
  struct Rows {
    Tensor observation, critic_observation;                // [B, width]
    Tensor action, old_mean;                               // [B, A]
    Tensor old_log_prob, old_value, advantage, target;  // [B]
    Tensor mirrored_observation{}, mirrored_critic_observation{};

    // Those that are defined.
    std::vector<Tensor*> columns();
    Rows map(const std::function<Tensor(const Tensor&)>& change) const;
  };
  struct Values {
    Tensor observation;        // [T N, width], the critic's, normalised
    Tensor value, next_value;  // [T, N]; the second is from before any reset
  };
  struct Weights {
    Weights(const OnPolicySettings& settings, sdk::Random actor_random, sdk::Random critic_random,
            at::Device device);

    Normalizer actor_normalizer, critic_normalizer;
    Mlp actor, critic;
    Adam actor_optimizer, critic_optimizer;
    Tensor rate, updates;
    Mirrors mirrors;
  };

  NamedTensors list(TandemPart part) const override;
  // Steps both optimisers. The gradients are there, and `kl` is from the policy before the update.
  virtual void optimize(const Tensor& kl) = 0;
  void adapt_learning_rate(const Tensor& kl, RateRule rule);

  static Tensor sigma_from(const Tensor& extra);
  Tensor sigma() const;
  // Steps of a [T, N, ...] column, by their index among all T N.
  Tensor pick(const DLTensor& column, const Tensor& steps) const;
  // The indices of the steps that did not diverge, on the CPU.
  Tensor valid_steps(const TandemExperience& experience) const;
  // A random order of them, on the device.
  Tensor shuffle(const Tensor& steps, int epoch) const;
  // A network's output, in pieces that take no more memory or time between polls than a minibatch.
  Tensor evaluate(const Mlp& network, const Tensor& flat, const Tensor& input,
                  const TandemUpdateArgs& args) const;
  Values values(const TandemExperience& experience, const TandemUpdateArgs& args) const;
  void add_mirror_images(const TandemExperience& experience, const Tensor& steps, Rows& rows) const;
  void update_normalizers(const TandemExperience& experience, const Tensor& steps);
  // An optimiser step on each consecutive minibatch. Each adds its share of the metrics.
  void run_epoch(const Rows& rows, const Tensor& old_sigma, const TandemUpdateArgs& args);
  void finish_update(const TandemUpdateArgs& args);

  const OnPolicySettings settings_;
  std::unique_ptr<Weights> weights_;

 private:
  // It may be captured, so it keeps the rules of Graphs::run.
  void learn(const Rows& rows, const Tensor& old_sigma);

  Tensor metric_sums_;  // over an update's minibatches
};

}  // namespace tandem::algos
