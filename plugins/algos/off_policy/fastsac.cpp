// FastSAC: soft actor-critic with layer normalisation and two categorical critics, each of which
// learns from its own target.
#include <ATen/TensorOperators.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "off_policy/mlp_learner.hpp"

namespace tandem::algos {
namespace {

constexpr sdk::Bounds kFastSacLogSigma{-5, 0};
constexpr double kBeta2 = 0.95;

const OffPolicySettings kFastSacPublished{.envs = 4096,
                                          .iterations = 5000,
                                          .updates = 4,
                                          .batch_rows = 8192,
                                          .actor_period = 4,
                                          .replay_steps = 512,
                                          .warmup_steps = 1,
                                          .tau = 0.125,
                                          .support = {-20, 20},
                                          .weight_decay = 0.001,
                                          .clipped_double_q = false,
                                          .normalize_reward = false};
const OffPolicySettings kFastSacOnCpu = tuned_for_cpu({.iterations = 110,
                                                       .decay_iterations = 110,
                                                       .updates = 8,
                                                       .tau = 0.1,
                                                       .learning_rate = 1e-3,
                                                       .actor_rate_share = 0.5,
                                                       .weight_decay = 0.001});
const OffPolicySettings kFastSacOnGpu =
    resized_for_gpu(kFastSacOnCpu, {.iterations = 32, .decay_iterations = 32, .batch_rows = 1024});

class FastSac : public MlpLearner {
 public:
  explicit FastSac(const PresetSettings& settings)
      : MlpLearner(settings.args(), settings.pick(kFastSacPublished, kFastSacOnCpu, kFastSacOnGpu)),
        initial_temperature_(
            settings.number("initial_temperature", settings.pick(0.01, 0.002), sdk::kPositive)),
        target_entropy_(action_width_ * settings.number("target_entropy", 0)) {
    const NetworkPtr actor = make_mlp(
        {.widths = settings.widths(
             "actor_hidden", settings.pick<sdk::Numbers>({512, 256, 128}, {128, 64}, {256, 128}),
             observation_width_, 2 * action_width_),
         .activation = Activation::kNormSilu,
         .head_std = 0});
    const NetworkPtr critics = make_mlp(
        {.widths = settings.widths(
             "critic_hidden", settings.pick<sdk::Numbers>({768, 384, 192}, {128, 128}, {256, 256}),
             critic_observation_width_ + action_width_, settings_.atoms),
         .activation = Activation::kNormSilu,
         .members = 2});
    const bool normalize = settings.flag("normalize", settings.pick(false, true));
    set_networks(settings, actor, critics,
                 {.normalizes_actor = normalize,
                  .normalizes_critic = normalize,
                  .has_temperature = true,
                  .state_width = SquashedPolicy::state_width(action_width_)});
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<SquashedPolicy>(frozen_actor(), settings_.action_scale,
                                            kFastSacLogSigma, 1);
  }

 private:
  void build() override {
    build_networks(settings_.optimizer_options(kBeta2));
    temperature_.emplace(initial_temperature_, target_entropy_, AdamOptions{kBeta2}, device_);
  }

  void step(const Batch& batch, bool with_actor) override {
    const SquashedSample next =
        sample_squashed(actor_output(batch.next_observation, /*learns=*/false), batch.next_noise,
                        kFastSacLogSigma, log_scale_);
    learn_critics(batch, next.action, -temperature_->value() * next.log_prob);
    step_temperature(*temperature_, next.log_prob);

    if (with_actor) {
      const SquashedSample sampled =
          sample_squashed(actor_output(batch.observation, /*learns=*/true), batch.noise,
                          kFastSacLogSigma, log_scale_);
      const Tensor values = critic_values(batch, sampled.action);
      step_actor(soft_actor_loss(values, sampled.log_prob, *temperature_),
                 networks_->actor_optimizer);
    }
    networks_->update_target(settings_.tau);
  }

  void list_networks(TandemPart part, NamedTensors& tensors) const override {
    networks_->list(part, tensors);
    if (part != TANDEM_PART_POLICY) temperature_->list(part, tensors);
  }

  const double initial_temperature_, target_entropy_;
  std::optional<Temperature> temperature_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_fastsac(const TandemLearnerArgs& args) {
  return std::make_unique<FastSac>(PresetSettings(args));
}

}  // namespace tandem::algos
