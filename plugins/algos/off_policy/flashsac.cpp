// FlashSAC (arXiv 2604.04539): soft actor-critic on residual networks whose weights, features and
// rewards are all kept at unit scale.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <numbers>

#include "acting/policies.hpp"
#include "cpu/fused_passes.hpp"
#include "cpu/fused_residual.hpp"
#include "off_policy/actor_critics.hpp"
#include "off_policy/fused_critics.hpp"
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
    AdamOptions options = settings_.optimizer_options();
    options.rounds_products = false;  // as in its networks
    networks_.emplace(ResidualNetwork(actor_shape_, random_for("actor"), device_),
                      ResidualNetwork(critic_shape_, random_for("critic"), device_), options);
    target_statistics_ = networks_->critics.statistics().clone();
    temperature_.emplace(initial_temperature_, target_entropy_, AdamOptions{}, device_);
    if (!device_.is_cpu()) return;
    fused_actor_.emplace(actor_shape_);
    fused_critics_.emplace(critic_shape_);
  }

  void step(const Batch& batch, bool with_actor) override {
    update_critics(batch);
    if (with_actor) update_actor(batch);
    networks_->update_target(settings_.tau);
  }

  // For `rows`, which any `others` join in batch normalisation's statistics.
  Tensor actor_output(const ResidualNetwork::State& state, NormMode mode, const Tensor& rows,
                      const Tensor& others = {}) {
    if (can_fuse(rows)) {
      return fused_operation(fused_actor_->begin(state.statistics, mode, others), state.flat, rows,
                             actor_shape_.outputs)
          .squeeze(0);
    }
    return networks_
        ->actor(others.defined() ? at::cat({rows, others}) : rows, state, mode, 0, rows.size(0))
        .squeeze(0);
  }

  // Current and next transitions form one batch, so that they share batch normalisation statistics.
  void update_critics(const Batch& batch) {
    const ResidualNetwork& critics = networks_->critics;
    const SquashedSample next = sample_squashed(
        actor_output(networks_->actor.frozen(), NormMode::kRunning, batch.next_observation),
        batch.next_noise, kFlashSacLogSigma, log_scale_);
    const Tensor rows = state_action(batch.critic_observation, batch.action);
    const Tensor next_rows = state_action(batch.next_critic_observation, next.action);
    const Tensor bonus = -temperature_->value() * next.log_prob;
    Tensor loss;
    if (can_fuse(rows)) {
      const Tensor probs =
          fused_probs(fused_critics_->begin(target_statistics_, NormMode::kBatch, rows),
                      networks_->target, next_rows, *support_);
      loss = fused_cross_entropy(
          fused_critics_->begin(critics.statistics(), NormMode::kBatch, next_rows),
          critics.parameters(), rows, critic_target(probs, batch, bonus), 0.5F);
    } else {
      const Tensor both = at::cat({rows, next_rows});
      const int64_t count = rows.size(0);
      const Tensor logits =
          critics(both, {networks_->target, target_statistics_}, NormMode::kBatch, count, count);
      const Tensor target = critic_target(logits.softmax(-1), batch, bonus);
      loss = cross_entropy(critics(both, critics.online(), NormMode::kBatch, 0, count), target) / 2;
      back_propagate(loss);
    }
    step_critics(loss, networks_->critic_optimizer);
    critics.normalize_weights();
  }

  void update_actor(const Batch& batch) {
    const ResidualNetwork& actor = networks_->actor;
    const ResidualNetwork& critics = networks_->critics;

    const SquashedSample sampled = sample_squashed(
        actor_output(actor.online(), NormMode::kBatch, batch.observation, batch.next_observation),
        batch.noise, kFlashSacLogSigma, log_scale_);
    const Tensor rows = state_action(batch.critic_observation, sampled.action);
    const Tensor values =
        can_fuse(rows)
            ? fused_values(fused_critics_->begin(critics.statistics(), NormMode::kRunning),
                           critics.parameters(), rows, *support_)
            : support_->value(critics(rows, critics.frozen(), NormMode::kRunning));
    Tensor loss = soft_actor_loss(values, sampled.log_prob, *temperature_);
    if (cloning_weight_ > 0) {
      const Tensor q_scale = values.detach().amin(0).abs().mean();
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
  std::optional<FusedResidual> fused_actor_, fused_critics_;  // on the CPU
  Tensor target_statistics_;                                  // the target's own running statistics
  std::optional<Temperature> temperature_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_flashsac(const TandemLearnerArgs& args) {
  return std::make_unique<FlashSac>(PresetSettings(args));
}

}  // namespace tandem::algos
