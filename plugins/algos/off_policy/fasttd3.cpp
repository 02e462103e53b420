// FastTD3 (arXiv 2505.22642): a deterministic actor, two categorical critics, and no target actor.
#include <ATen/TensorOperators.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "off_policy/actor_critics.hpp"
#include "off_policy/off_policy_learner.hpp"

namespace tandem::algos {
namespace {

const OffPolicySettings kFastTd3Published{.envs = 4096,
                                          .iterations = 5000,
                                          .updates = 4,
                                          .batch_rows = 8192,
                                          .actor_period = 2,
                                          .replay_steps = 1000,
                                          .warmup_steps = 1,
                                          .tau = 0.1,
                                          .support = {-10, 10},
                                          .weight_decay = 0.1,
                                          .max_gradient_norm = 10,
                                          .clipped_double_q = true,
                                          .normalize_reward = false};
const OffPolicySettings kFastTd3OnCpu = tuned_for_cpu({.iterations = 110,
                                                       .decay_iterations = 110,
                                                       .updates = 8,
                                                       .tau = 0.1,
                                                       .learning_rate = 1e-3,
                                                       .actor_rate_share = 1,
                                                       .weight_decay = 0.001});
const OffPolicySettings kFastTd3OnGpu =
    resized_for_gpu(kFastTd3OnCpu, {.iterations = 32, .decay_iterations = 32, .batch_rows = 1024});

class FastTd3 : public OffPolicyLearner {
 public:
  explicit FastTd3(const PresetSettings& settings)
      : OffPolicyLearner(settings.args(),
                         settings.pick(kFastTd3Published, kFastTd3OnCpu, kFastTd3OnGpu)),
        actor_network_(
            make_mlp({.widths = settings.widths(
                          "actor_hidden",
                          settings.pick<sdk::Numbers>({512, 256, 128}, {128, 64}, {256, 128}),
                          observation_width_, action_width_),
                      .activation = Activation::kRelu,
                      .head_std = 0.01})),
        critic_network_(
            make_mlp({.widths = settings.widths(
                          "critic_hidden",
                          settings.pick<sdk::Numbers>({1024, 512, 256}, {128, 128}, {256, 256}),
                          critic_observation_width_ + action_width_, settings_.atoms),
                      .activation = settings.flag("critic_layer_norm", settings.pick(false, true))
                                        ? Activation::kNormSilu
                                        : Activation::kRelu,
                      .members = 2})),
        exploration_(settings.interval(
            "exploration", settings.pick<sdk::Numbers>({0.202, 0.803}, {0.2, 0.4}), {0, 1e3})),
        smoothing_(settings.number("smoothing", settings.pick(0.2, 0.3), {0, 1e3})),
        smoothing_limit_(settings.number("smoothing_limit", 0.5, {0, 1e3})),
        saturation_weight_(
            settings.number("saturation_weight", settings.pick(0.0, 0.001), sdk::kNotNegative)) {
    const bool normalize = settings.flag("normalize", true);
    complete_plan(
        {.normalizes_actor = normalize,
         .normalizes_critic = settings.flag("normalize_critic", settings.pick(false, normalize)),
         .has_temperature = false,
         .state_width = NoisyPolicy::kStateWidth,
         .widest_actor_layer = actor_network_->sizes().widest,
         .actor_outputs = actor_network_->sizes().outputs,
         .parameters = static_cast<double>(actor_network_->parameter_count() +
                                           critic_network_->parameter_count()),
         .activations =
             actor_network_->sizes().activations + critic_network_->sizes().activations});
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<NoisyPolicy>(frozen_actor(), settings_.action_scale, exploration_);
  }

 private:
  void build() override {
    networks_.emplace(Model(actor_network_, random_for("actor"), device_),
                      Model(critic_network_, random_for("critic"), device_),
                      AdamOptions{.weight_decay = settings_.weight_decay});
  }

  void step(const Batch& batch, bool with_actor) override {
    const Model& actor = networks_->actor;
    const Model& critics = networks_->critics;

    const Tensor next_action =
        smooth_action(actor(batch.next_observation, actor.parameters().detach()).tanh(),
                      batch.next_noise, smoothing_, smoothing_limit_);
    const Tensor target = critic_target(
        critics(state_action(batch.next_critic_observation, next_action), networks_->target), batch,
        {});
    step_critics(
        cross_entropy(critics(state_action(batch.critic_observation, batch.action)), target),
        networks_->critic_optimizer);

    if (with_actor) {
      const Tensor output = actor(batch.observation);
      const Tensor logits = critics(state_action(batch.critic_observation, output.tanh()),
                                    critics.parameters().detach());
      Tensor loss = -combine_critics(support_->value(logits), settings_.clipped_double_q).mean();
      // With no entropy bonus, the tanh can saturate and lose its gradient, so penalise its input.
      if (saturation_weight_ > 0) loss = loss + saturation_weight_ * output.square().sum(1).mean();
      step_actor(loss, networks_->actor_optimizer);
    }
    networks_->update_target(settings_.tau);
  }

  void list_networks(TandemPart part, NamedTensors& tensors) const override {
    networks_->list(part, tensors);
  }
  FrozenNetwork frozen_actor() const override {
    return networks_->actor.freeze(*actor_normalizer_);
  }
  void require_finite_weights() const override { networks_->require_finite(); }

  const NetworkPtr actor_network_, critic_network_;
  const sdk::Bounds exploration_;
  const double smoothing_, smoothing_limit_, saturation_weight_;
  std::optional<ActorCritics<Model>> networks_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_fasttd3(const TandemLearnerArgs& args) {
  return std::make_unique<FastTd3>(PresetSettings(args));
}

}  // namespace tandem::algos
