// `algorithm.rnd`: random network distillation (Burda et al., arXiv 1810.12894). A predictor g
// learns the outputs of a fixed random network f, and a step to the state x earns a bonus of
// weight * dt * |f(x) - g(x)|, which is large where the policy has seldom been.
#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "on_policy/extension.hpp"

namespace tandem::algos {
namespace {

class Rnd : public Extension {
 public:
  Rnd(const PresetSettings& algorithm, const sdk::Settings& settings)
      : weight_(settings.number("weight", sdk::kRequired, sdk::kPositive)),
        final_share_(settings.number("final_share", 1, sdk::kNotNegative)),
        decay_(settings.interval("decay_iterations", sdk::Numbers{0, 0}, sdk::kNotNegative)),
        group_(settings.text("group", "actor")),
        inputs_(algorithm.group("rnd", group_).width),
        normalize_(settings.flag("normalize", true)),
        normalize_bonus_(settings.flag("normalize_bonus", true)),
        learning_rate_(settings.number("learning_rate", 1e-3, {1e-12, 1})),
        control_dt_(algorithm.args().control_dt) {
    std::vector<int> widths =
        settings.integers("hidden", sdk::Numbers{64, 64}, {1, kMaxLayerWidth});
    if (std::ssize(widths) > kMaxLayers)
      settings.reject("hidden", "has more than the limit of 16 layers");
    widths.insert(widths.begin(), inputs_);
    widths.push_back(settings.integer("outputs", 16, {1, kMaxLayerWidth}));
    network_ = make_mlp({widths, Activation::kRelu});
    if (final_share_ == 1 && decay_.high > 0) {
      settings.warn("decay_iterations", R"(has no effect unless "final_share" is set)");
    }
  }

  static std::unique_ptr<Extension> make(const PresetSettings& settings) {
    return settings.has("rnd") ? std::make_unique<Rnd>(settings, settings.section("rnd")) : nullptr;
  }

  Needs needs() const override {
    return {.next_groups = {group_}, .metrics = {"rnd_loss", "rnd_bonus"}, .reads_actor = false};
  }
  double learning_rate() const override { return learning_rate_; }

  void start(const Context& context) override {
    constexpr double kBonusDiscount = 0.99;
    sdk::Random random = context.random;
    target_.emplace(network_, sdk::Random(random.below(INT32_MAX)), context.device);
    predictor_.emplace(network_, sdk::Random(random.below(INT32_MAX)), context.device);
    optimizer_.emplace(predictor_->parameters());
    normalizer_.emplace(inputs_, normalize_, context.device);
    scale_.emplace(context.envs, kBonusDiscount, HUGE_VAL);
    updates_ = at::zeros({}, at::kLong);
    peers_ = &context.peers;
    envs_ = context.envs;
  }

  Tensor add_reward(const TandemExperience& experience, const Tensor& reward) override {
    const Tensor raw =
        borrow(group_in(experience, group_).next_observation, reward.device()).flatten(0, 1);
    normalizer_->update(raw, *peers_);
    states_ = (*normalizer_)(raw);
    targets_ = (*target_)(states_, target_->parameters().detach());
    const Tensor predictions = (*predictor_)(states_, predictor_->parameters().detach());
    Tensor novelty = (targets_ - predictions).square().sum(1).sqrt().view_as(reward);
    if (normalize_bonus_) {
      // The discounted sum runs on across episodes. APPO's newest rollout comes last.
      const Tensor newest = novelty.slice(1, -envs_);
      scale_->observe(newest, at::zeros_like(newest), *peers_);
      novelty = novelty / scale_->divisor();
    }
    const auto done = updates_.item<double>();
    updates_ += 1;
    const double progress = done >= decay_.high  ? 1
                            : done <= decay_.low ? 0
                                                 : (done - decay_.low) / (decay_.high - decay_.low);
    bonus_ = novelty * (weight_ * std::lerp(1.0, final_share_, progress));
    return reward + control_dt_ * bonus_;
  }

  void add_columns(const TandemExperience& /*experience*/, const Tensor& steps,
                   Rows& rows) override {
    rows.named["rnd/state"] = states_.index_select(0, steps);
    rows.named["rnd/target"] = targets_.index_select(0, steps);
    rows.named["rnd/bonus"] = bonus_.flatten().index_select(0, steps);
  }

  Loss loss(const Rows& rows, const ActorOutputs& /*actor*/) override {
    const Tensor error =
        ((*predictor_)(rows.named.at("rnd/state")) - rows.named.at("rnd/target")).square().mean();
    return {error, {error, rows.named.at("rnd/bonus").mean()}};
  }

  std::vector<Adam*> optimizers() override { return {&*optimizer_}; }
  void list(TandemPart part, NamedTensors& tensors) const override {
    target_->list("rnd/target", tensors);
    predictor_->list("rnd/predictor", tensors);
    normalizer_->list("rnd", tensors);
    scale_->list(part, tensors);
    if (part != TANDEM_PART_ALL) return;
    optimizer_->list("rnd/predictor", tensors);
    tensors.emplace_back("rnd/updates", updates_);
  }

 private:
  const double weight_, final_share_;
  const sdk::Bounds decay_;
  const std::string group_;
  const int inputs_;
  const bool normalize_, normalize_bonus_;
  const double learning_rate_, control_dt_;
  NetworkPtr network_;

  std::optional<Model> target_, predictor_;
  std::optional<Adam> optimizer_;
  std::optional<Normalizer> normalizer_;
  std::optional<RewardScale> scale_;
  Tensor updates_;
  const Peers* peers_ = nullptr;
  int envs_ = 0;
  Tensor states_, targets_, bonus_;  // of the rollout; the bonus is for each second
};

const ExtensionType kRnd("rnd", Rnd::make);

}  // namespace
}  // namespace tandem::algos
