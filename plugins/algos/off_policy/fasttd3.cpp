// FastTD3 (arXiv 2505.22642): a deterministic actor, two categorical critics, and no target actor.
#include <ATen/TensorOperators.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "off_policy/mlp_learner.hpp"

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

class FastTd3 : public MlpLearner {
 public:
  explicit FastTd3(const PresetSettings& settings)
      : MlpLearner(settings.args(), settings.pick(kFastTd3Published, kFastTd3OnCpu, kFastTd3OnGpu)),
        exploration_(settings.interval(
            "exploration", settings.pick<sdk::Numbers>({0.202, 0.803}, {0.2, 0.4}), {0, 1e3})),
        smoothing_(settings.number("smoothing", settings.pick(0.2, 0.3), {0, 1e3})),
        smoothing_limit_(settings.number("smoothing_limit", 0.5, {0, 1e3})),
        saturation_weight_(
            settings.number("saturation_weight", settings.pick(0.0, 0.001), sdk::kNotNegative)) {
    const NetworkPtr actor = make_mlp(
        {.widths = settings.widths(
             "actor_hidden", settings.pick<sdk::Numbers>({512, 256, 128}, {128, 64}, {256, 128}),
             observation_width_, action_width_),
         .activation = Activation::kRelu,
         .head_std = 0.01});
    const NetworkPtr critics = make_mlp(
        {.widths = settings.widths(
             "critic_hidden", settings.pick<sdk::Numbers>({1024, 512, 256}, {128, 128}, {256, 256}),
             critic_observation_width_ + action_width_, settings_.atoms),
         .activation = settings.flag("critic_layer_norm", settings.pick(false, true))
                           ? Activation::kNormSilu
                           : Activation::kRelu,
         .members = 2});
    const bool normalize = settings.flag("normalize", true);
    set_networks(
        settings, actor, critics,
        {.normalizes_actor = normalize,
         .normalizes_critic = settings.flag("normalize_critic", settings.pick(false, normalize)),
         .has_temperature = false,
         .state_width = NoisyPolicy::kStateWidth});
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<NoisyPolicy>(frozen_actor(), settings_.action_scale, exploration_);
  }

 private:
  void build() override { build_networks(settings_.optimizer_options()); }

  void step(const Batch& batch, bool with_actor) override {
    const Tensor next_action =
        smooth_action(actor_output(batch.next_observation, /*learns=*/false).tanh(),
                      batch.next_noise, smoothing_, smoothing_limit_);
    learn_critics(batch, next_action, {});

    if (with_actor) {
      const Tensor output = actor_output(batch.observation, /*learns=*/true);
      const Tensor values = critic_values(batch, output.tanh());
      Tensor loss = -combine_critics(values, settings_.clipped_double_q).mean();
      // With no entropy bonus, the tanh can saturate and lose its gradient, so penalise its input.
      if (saturation_weight_ > 0) loss = loss + saturation_weight_ * output.square().sum(1).mean();
      step_actor(loss, networks_->actor_optimizer);
    }
    networks_->update_target(settings_.tau);
  }

  void list_networks(TandemPart part, NamedTensors& tensors) const override {
    networks_->list(part, tensors);
  }

  const sdk::Bounds exploration_;
  const double smoothing_, smoothing_limit_, saturation_weight_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_fasttd3(const TandemLearnerArgs& args) {
  return std::make_unique<FastTd3>(PresetSettings(args));
}

}  // namespace tandem::algos
