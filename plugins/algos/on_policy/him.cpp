// The hybrid internal model (Long et al., arXiv 2312.11460). From the actor's history, an estimator
// gives the base's velocity and a latent of unit length. The actor reads the newest frame and both,
// with no gradient. The velocity regresses on the true one after the step, and the latent learns to
// fall among the same prototypes as a target network's code for the next frame.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "nn/encoder.hpp"
#include "nn/mlp.hpp"
#include "on_policy/auxiliary_math.hpp"
#include "on_policy/ppo.hpp"

namespace tandem::algos {
namespace {

constexpr const char* kEstimated = "estimated";

class HybridEstimator : public Extension {
 public:
  explicit HybridEstimator(const PresetSettings& settings)
      : inputs_(settings.args().observation_width),
        newest_(Columns::newest(settings.group("plugin", "actor"), 1)),
        estimated_(settings.group("plugin", kEstimated, R"(with the term "base_lin_vel")").width),
        latents_(settings.integer("latents", 16, {1, kMaxLayerWidth})),
        prototypes_(settings.integer("prototypes", 32, {2, kMaxLayerWidth})),
        estimator_(make_mlp(
            {settings.widths("estimator_hidden", {128, 64}, inputs_, estimated_ + latents_)})),
        target_network_(make_mlp(
            {settings.widths("target_hidden", {128, 64}, newest_.size() + estimated_, latents_)})) {
    if (newest_.size() < inputs_) return;
    settings.reject(
        "plugin",
        R"("him" needs a history; give terms of task.observations.actor a "history", such as 5)");
  }

  // The estimator's parameters come first.
  NetworkPtr make_actor(const std::function<NetworkPtr(int)>& head) const {
    const NetworkPtr front = encode(inputs_, {.encoder = estimator_,
                                              .encoded = {{{0, inputs_}}},
                                              .kept = newest_,
                                              .unit_from = estimated_,
                                              .detached = true});
    return chain("him", front, head(front->sizes().outputs));
  }

  Needs needs() const override {
    return {.next_groups = {"actor", kEstimated}, .metrics = {"estimation_loss", "swap_loss"}};
  }

  // The prototypes follow the target network's parameters.
  void start(const Context& context) override {
    sdk::Random random = context.random;
    std::vector<float> prototypes(static_cast<size_t>(prototypes_) * latents_);
    std::generate(prototypes.begin(), prototypes.end(), [&] { return random.normal(); });
    target_.emplace(target_network_, random, context.device, prototypes);
    optimizer_.emplace(target_->parameters());
    normalizer_ = &context.normalizer;
  }

  void add_columns(const TandemExperience& experience, const Tensor& steps, Rows& rows) override {
    const auto next = [&](const char* group) {
      return borrow(group_in(experience, group).next_observation, steps.device())
          .flatten(0, 1)
          .index_select(0, steps);
    };
    rows.named["him/truth"] = next(kEstimated);
    rows.named["him/next"] =
        at::cat({newest_.of((*normalizer_)(next("actor"))), rows.named["him/truth"]}, 1);
  }

  Loss loss(const Rows& rows, const ActorOutputs& actor) override {
    Memory none;
    const Tensor estimate = estimator_->forward(rows.observation, actor.parameters, none);
    const Tensor prototypes =
        unit_length(target_->extra(target_->parameters()).view({prototypes_, latents_})).t();
    const Tensor error =
        (estimate.slice(1, 0, estimated_) - rows.named.at("him/truth")).square().mean();
    const Tensor swap = swapped_assignment_loss(
        unit_length(estimate.slice(1, estimated_)).matmul(prototypes),
        unit_length((*target_)(rows.named.at("him/next"))).matmul(prototypes));
    return {error + swap, {error, swap}};
  }

  std::vector<Adam*> optimizers() override { return {&*optimizer_}; }
  void list(TandemPart part, NamedTensors& tensors) const override {
    target_->list("him_target", tensors);
    if (part == TANDEM_PART_ALL) optimizer_->list("him_target", tensors);
  }

 private:
  const int inputs_;
  const Columns newest_;
  const int estimated_, latents_, prototypes_;
  const NetworkPtr estimator_, target_network_;

  std::optional<Model> target_;
  std::optional<Adam> optimizer_;
  const Normalizer* normalizer_ = nullptr;
};

}  // namespace

std::unique_ptr<TandemLearner> make_him(const TandemLearnerArgs& args) {
  auto estimator = std::make_unique<HybridEstimator>(PresetSettings(args));
  const ActorMaker actor = std::bind_front(&HybridEstimator::make_actor, estimator.get());
  return std::make_unique<Ppo>(args, Additions{actor, std::move(estimator)});
}

}  // namespace tandem::algos
