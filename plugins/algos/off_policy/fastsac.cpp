// FastSAC: soft actor-critic with layer normalisation and two categorical critics, each of which
// learns from its own target.
#include <ATen/TensorOperators.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "off_policy/actor_critics.hpp"
#include "off_policy/off_policy_learner.hpp"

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

class FastSac : public OffPolicyLearner {
 public:
  explicit FastSac(const PresetSettings& settings)
      : OffPolicyLearner(settings.args(),
                         settings.pick(kFastSacPublished, kFastSacOnCpu, kFastSacOnGpu)),
        actor_network_(
            make_mlp({.widths = settings.widths(
                          "actor_hidden",
                          settings.pick<sdk::Numbers>({512, 256, 128}, {128, 64}, {256, 128}),
                          observation_width_, 2 * action_width_),
                      .activation = Activation::kNormSilu,
                      .head_std = 0})),
        critic_network_(
            make_mlp({.widths = settings.widths(
                          "critic_hidden",
                          settings.pick<sdk::Numbers>({768, 384, 192}, {128, 128}, {256, 256}),
                          critic_observation_width_ + action_width_, settings_.atoms),
                      .activation = Activation::kNormSilu,
                      .members = 2})),
        initial_temperature_(
            settings.number("initial_temperature", settings.pick(0.01, 0.002), sdk::kPositive)),
        target_entropy_(action_width_ * settings.number("target_entropy", 0)) {
    const bool normalize = settings.flag("normalize", settings.pick(false, true));
    complete_plan({.normalizes_actor = normalize,
                   .normalizes_critic = normalize,
                   .has_temperature = true,
                   .state_width = SquashedPolicy::state_width(action_width_),
                   .widest_actor_layer = actor_network_->sizes().widest,
                   .actor_outputs = actor_network_->sizes().outputs,
                   .parameters = static_cast<double>(actor_network_->parameter_count() +
                                                     critic_network_->parameter_count()),
                   .activations =
                       actor_network_->sizes().activations + critic_network_->sizes().activations});
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<SquashedPolicy>(frozen_actor(), settings_.action_scale,
                                            kFastSacLogSigma, 1);
  }

 private:
  void build() override {
    networks_.emplace(Model(actor_network_, random_for("actor"), device_),
                      Model(critic_network_, random_for("critic"), device_),
                      AdamOptions{kBeta2, settings_.weight_decay});
    temperature_.emplace(initial_temperature_, target_entropy_, AdamOptions{kBeta2}, device_);
  }

  void step(const Batch& batch, bool with_actor) override {
    const Model& actor = networks_->actor;
    const Model& critics = networks_->critics;

    const SquashedSample next =
        sample_squashed(actor(batch.next_observation, actor.parameters().detach()),
                        batch.next_noise, kFastSacLogSigma, log_scale_);
    const Tensor target = critic_target(
        critics(state_action(batch.next_critic_observation, next.action), networks_->target), batch,
        -temperature_->value() * next.log_prob);
    step_critics(
        cross_entropy(critics(state_action(batch.critic_observation, batch.action)), target),
        networks_->critic_optimizer);
    step_temperature(*temperature_, next.log_prob);

    if (with_actor) {
      const SquashedSample sampled =
          sample_squashed(actor(batch.observation), batch.noise, kFastSacLogSigma, log_scale_);
      const Tensor logits = critics(state_action(batch.critic_observation, sampled.action),
                                    critics.parameters().detach());
      step_actor(soft_actor_loss(logits, sampled.log_prob, *temperature_),
                 networks_->actor_optimizer);
    }
    networks_->update_target(settings_.tau);
  }

  void list_networks(TandemPart part, NamedTensors& tensors) const override {
    networks_->list(part, tensors);
    if (part != TANDEM_PART_POLICY) temperature_->list(part, tensors);
  }
  FrozenNetwork frozen_actor() const override {
    return networks_->actor.freeze(*actor_normalizer_);
  }
  void require_finite_weights() const override { networks_->require_finite(); }

  const NetworkPtr actor_network_, critic_network_;
  const double initial_temperature_, target_entropy_;
  std::optional<ActorCritics<Model>> networks_;
  std::optional<Temperature> temperature_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_fastsac(const TandemLearnerArgs& args) {
  return std::make_unique<FastSac>(PresetSettings(args));
}

}  // namespace tandem::algos
