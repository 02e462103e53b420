// Adversarial motion priors (Peng et al., arXiv 2104.02180). A discriminator D learns to tell the
// clips' transitions x from the policy's y, and PPO also earns a reward for those that pass as x:
//
//   loss  = mean((D(x) - 1)^2) / 2 + mean((D(y) + 1)^2) / 2 + k mean(|dD/dx|^2)
//   style = max(0, 1 - (D(y) - 1)^2 / 4)
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "nn/mlp.hpp"
#include "on_policy/auxiliary_math.hpp"
#include "on_policy/ppo.hpp"

namespace tandem::algos {
namespace {

constexpr const char* kStyle = "style";
constexpr const char* kExamples = "style_examples";

class Discriminator : public Extension {
 public:
  explicit Discriminator(const PresetSettings& settings)
      : features_(settings.group("plugin", kStyle, R"(with the term "style")").width),
        widths_(settings.widths("discriminator_hidden",
                                settings.pick<sdk::Numbers>({1024, 512}, {128, 64}), 2 * features_,
                                1)),
        style_weight_(settings.number("style_weight", 3, sdk::kNotNegative) *
                      settings.args().control_dt),
        penalty_weight_(
            settings.number("gradient_penalty", settings.pick(10.0, 5.0), sdk::kNotNegative)),
        learning_rate_(settings.number("discriminator_rate", 1e-3, {1e-12, 1})) {
    const TandemObservationGroup& examples =
        settings.group("plugin", kExamples, R"(with the term "style_examples" and its "files")");
    if (examples.width == 2 * features_) return;
    settings.reject(
        "plugin",
        "task.observations.style_examples has " + std::to_string(examples.width) +
            " values; it must have those of task.observations.style for two steps, which are " +
            std::to_string(2 * features_));
  }

  Needs needs() const override {
    return {.groups = {kStyle, kExamples},
            .next_groups = {kStyle},
            .metrics = {"discriminator_loss", "gradient_penalty", "style_reward"},
            .reads_actor = false};
  }
  double learning_rate() const override { return learning_rate_; }

  void start(const Context& context) override {
    model_.emplace(make_mlp({widths_, Activation::kRelu}), context.random, context.device);
    optimizer_.emplace(model_->parameters(), AdamOptions{.weight_decay = 1e-3});
    normalizer_.emplace(features_, true, context.device);
    peers_ = &context.peers;
  }

  // A transition ends on the observation from before any reset.
  Tensor add_reward(const TandemExperience& experience, const Tensor& reward) override {
    const auto steps = [&](const DLTensor& tensor) {
      return borrow(tensor, reward.device()).flatten(0, 1);
    };
    const Tensor before = steps(group_in(experience, kStyle).observation);
    const Tensor after = steps(group_in(experience, kStyle).next_observation);
    const Tensor examples = steps(group_in(experience, kExamples).observation);
    normalizer_->update(at::cat({before, examples.slice(1, 0, features_)}), *peers_);
    policy_ = at::cat({(*normalizer_)(before), (*normalizer_)(after)}, 1);
    examples_ = (*normalizer_)(examples.view({-1, 2, features_})).flatten(1);
    style_ = style_reward((*model_)(policy_, model_->parameters().detach()).squeeze(1));
    return reward + style_weight_ * style_.view_as(reward);
  }

  void add_columns(const TandemExperience& /*experience*/, const Tensor& steps,
                   Rows& rows) override {
    rows.named["amp/policy"] = policy_.index_select(0, steps);
    rows.named["amp/examples"] = examples_.index_select(0, steps);
    rows.named["amp/style"] = style_.index_select(0, steps);
  }

  Loss loss(const Rows& rows, const ActorOutputs& /*actor*/) override {
    const auto [of_examples, gradient] =
        relu_mlp_with_gradient(model_->parts(model_->parameters()), rows.named.at("amp/examples"));
    const Tensor error = discriminator_loss(of_examples, (*model_)(rows.named.at("amp/policy")));
    const Tensor penalty = gradient.square().sum(1).mean();
    return {error + penalty_weight_ * penalty, {error, penalty, rows.named.at("amp/style").mean()}};
  }

  std::vector<Adam*> optimizers() override { return {&*optimizer_}; }
  void list(TandemPart part, NamedTensors& tensors) const override {
    model_->list("discriminator", tensors);
    normalizer_->list("discriminator", tensors);
    if (part == TANDEM_PART_ALL) optimizer_->list("discriminator", tensors);
  }

 private:
  const int features_;  // of one step
  const std::vector<int> widths_;
  const double style_weight_, penalty_weight_, learning_rate_;

  std::optional<Model> model_;
  std::optional<Adam> optimizer_;
  std::optional<Normalizer> normalizer_;
  const Peers* peers_ = nullptr;
  Tensor policy_, examples_, style_;  // of the rollout; transitions are normalised
};

}  // namespace

std::unique_ptr<TandemLearner> make_amp(const TandemLearnerArgs& args) {
  return std::make_unique<Ppo>(
      args, Additions{.extension = std::make_unique<Discriminator>(PresetSettings(args))});
}

}  // namespace tandem::algos
