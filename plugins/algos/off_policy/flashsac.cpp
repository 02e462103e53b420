// FlashSAC (arXiv 2604.04539): soft actor-critic on residual networks whose weights, features and
// rewards are all kept at unit scale.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <numbers>

#include "acting/policies.hpp"
#include "nn/residual_network.hpp"
#include "off_policy/actor_critics.hpp"
#include "off_policy/off_policy_learner.hpp"

namespace tandem::algos {
namespace {

constexpr sdk::Bounds kFlashSacLogSigma{-10, 2};

const OffPolicySettings kFlashSacPublished{.envs = 1024,
                                           .iterations = 5000,
                                           .updates = 2,
                                           .batch_rows = 2048,
                                           .actor_period = 2,
                                           .replay_steps = 512,
                                           .warmup_steps = 98,
                                           .tau = 0.01,
                                           .support = {-5, 5},
                                           .final_rate_share = 0.5,
                                           .clipped_double_q = true,
                                           .normalize_reward = true};
const OffPolicySettings kFlashSacOnCpu = tuned_for_cpu({.iterations = 360,
                                                        .decay_iterations = 240,
                                                        .updates = 4,
                                                        .tau = 0.125,
                                                        .learning_rate = 2e-3,
                                                        .actor_rate_share = 0.3,
                                                        .weight_decay = 0});
const OffPolicySettings kFlashSacOnGpu =
    resized_for_gpu(kFlashSacOnCpu, {.iterations = 96, .decay_iterations = 80, .batch_rows = 512});

// The entropy of N(0, sigma^2 I) in `actions` dimensions.
double isotropic_entropy(double sigma, int actions) {
  return actions * std::log(2 * std::numbers::pi * std::numbers::e * sigma * sigma) / 2;
}

class FlashSac : public OffPolicyLearner {
 public:
  explicit FlashSac(const PresetSettings& settings)
      : OffPolicyLearner(settings.args(),
                         settings.pick(kFlashSacPublished, kFlashSacOnCpu, kFlashSacOnGpu)),
        actor_shape_{
            .inputs = observation_width_,
            .width = settings.integer("actor_width", settings.pick(128, 48, 64), {1, kMaxWidth}),
            .blocks = settings.integer("actor_blocks", settings.pick(2, 1), {1, kMaxLayers}),
            .outputs = 2 * action_width_,
            .members = 1,
            .norm_momentum = static_cast<float>(
                settings.number("norm_momentum", settings.pick(0.01, 0.1), sdk::kFraction))},
        critic_shape_{
            .inputs = critic_observation_width_ + action_width_,
            .width = settings.integer("critic_width", settings.pick(256, 64, 128), {1, kMaxWidth}),
            .blocks = settings.integer("critic_blocks", settings.pick(2, 1), {1, kMaxLayers}),
            .outputs = settings_.atoms,
            .members = 2,
            .norm_momentum = actor_shape_.norm_momentum},
        initial_temperature_(
            settings.number("initial_temperature", settings.pick(0.01, 0.001), sdk::kPositive)),
        target_entropy_(log_scale_ +
                        isotropic_entropy(
                            settings.number("target_sigma", settings.pick(0.15, 0.2), {1e-6, 1e3}),
                            action_width_)),
        max_noise_repeat_(settings.integer("noise_steps", settings.pick(16, 2), {1, 1e4})),
        cloning_weight_(settings.number("cloning_weight", 0, sdk::kNotNegative)) {
    complete_plan(
        {.normalizes_actor = false,
         .normalizes_critic = false,
         .has_temperature = true,
         .state_width = SquashedPolicy::state_width(action_width_),
         .widest_actor_layer = actor_shape_.widest(),
         .actor_outputs = actor_shape_.outputs,
         .parameters = actor_shape_.parameter_count() + critic_shape_.parameter_count(),
         .activations = 2 * (actor_shape_.activation_count() + critic_shape_.activation_count())});
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<SquashedPolicy>(frozen_actor(), settings_.action_scale,
                                            kFlashSacLogSigma, max_noise_repeat_);
  }

 private:
  static constexpr double kMaxWidth = kMaxLayerWidth / ResidualShape::kExpansion;

  void build() override {
    networks_.emplace(ResidualNetwork(actor_shape_, random_for("actor"), device_),
                      ResidualNetwork(critic_shape_, random_for("critic"), device_),
                      AdamOptions{.weight_decay = settings_.weight_decay});
    target_statistics_ = networks_->critics.statistics().clone();
    temperature_.emplace(initial_temperature_, target_entropy_, AdamOptions{}, device_);
  }

  void step(const Batch& batch, bool with_actor) override {
    update_critics(batch);
    if (with_actor) update_actor(batch);
    networks_->update_target(settings_.tau);
  }

  // Current and next transitions form one batch, so that they share batch normalisation statistics.
  void update_critics(const Batch& batch) {
    const ResidualNetwork& actor = networks_->actor;
    const ResidualNetwork& critics = networks_->critics;
    const int64_t rows = batch.action.size(0);

    const SquashedSample next =
        sample_squashed(actor(batch.next_observation, actor.frozen(), NormMode::kRunning)[0],
                        batch.next_noise, kFlashSacLogSigma, log_scale_);
    const Tensor both = at::cat({state_action(batch.critic_observation, batch.action),
                                 state_action(batch.next_critic_observation, next.action)});
    const Tensor target = critic_target(
        critics(both, {networks_->target, target_statistics_}, NormMode::kBatch, rows, rows), batch,
        -temperature_->value() * next.log_prob);
    step_critics(
        cross_entropy(critics(both, critics.online(), NormMode::kBatch, 0, rows), target) / 2,
        networks_->critic_optimizer);
    critics.normalize_weights();
  }

  void update_actor(const Batch& batch) {
    const ResidualNetwork& actor = networks_->actor;
    const ResidualNetwork& critics = networks_->critics;

    const Tensor output = actor(at::cat({batch.observation, batch.next_observation}),
                                actor.online(), NormMode::kBatch, 0, batch.action.size(0));
    const SquashedSample sampled =
        sample_squashed(output.squeeze(0), batch.noise, kFlashSacLogSigma, log_scale_);
    const Tensor logits = critics(state_action(batch.critic_observation, sampled.action),
                                  critics.frozen(), NormMode::kRunning);
    Tensor loss = soft_actor_loss(logits, sampled.log_prob, *temperature_);
    if (cloning_weight_ > 0) {
      const Tensor q_scale = support_->value(logits.detach()).amin(0).abs().mean();
      loss = loss + cloning_weight_ * q_scale * (sampled.action - batch.action).square().mean();
    }
    step_actor(loss, networks_->actor_optimizer);
    actor.normalize_weights();
    step_temperature(*temperature_, sampled.log_prob);
  }

  void list_networks(TandemPart part, NamedTensors& tensors) const override {
    networks_->list(part, tensors);
    if (part == TANDEM_PART_POLICY) return;
    tensors.emplace_back("target_statistics", target_statistics_);
    temperature_->list(part, tensors);
  }
  FrozenNetwork frozen_actor() const override { return networks_->actor.freeze(); }
  void require_finite_weights() const override { networks_->require_finite(); }
  std::vector<Tensor> batch_statistics() const override {
    return {networks_->actor.statistics(), networks_->critics.statistics(), target_statistics_};
  }

  const ResidualShape actor_shape_, critic_shape_;
  const double initial_temperature_, target_entropy_;
  const int max_noise_repeat_;
  const double cloning_weight_;
  std::optional<ActorCritics<ResidualNetwork>> networks_;
  Tensor target_statistics_;  // the target's own running statistics
  std::optional<Temperature> temperature_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_flashsac(const TandemLearnerArgs& args) {
  return std::make_unique<FlashSac>(PresetSettings(args));
}

}  // namespace tandem::algos
