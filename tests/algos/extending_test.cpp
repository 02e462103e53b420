// The two examples of docs/extending.md: a type of network, and an extension of PPO.
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "nn/network_types.hpp"
#include "on_policy/extension.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

// A linear bottleneck before the usual network.
const NetworkType kBottleneck("bottleneck", [](const NetworkRequest& request) {
  const int width = request.settings.integer("width", 8, {1, kMaxLayerWidth});
  return chain("bottleneck", make_mlp({{request.inputs.width, width}}), request.head(width));
});

// Rewards the error of a model that predicts a group's next observation.
class Curiosity : public Extension {
 public:
  Curiosity(double weight, int width) : weight_(weight), network_(make_mlp({{width, 16, width}})) {}

  static std::unique_ptr<Extension> make(const PresetSettings& settings) {
    const double weight = settings.number("curiosity", 0, sdk::kNotNegative);
    if (weight == 0) return nullptr;
    return std::make_unique<Curiosity>(weight, settings.group("curiosity", "novelty").width);
  }

  Needs needs() const override { return {{"novelty"}, {"novelty"}, {"prediction_loss"}}; }
  void start(const Context& context) override {
    model_.emplace(network_, context.random, context.device);
    optimizer_.emplace(model_->parameters());
  }
  Tensor add_reward(const TandemExperience& experience, const Tensor& reward) override {
    const auto [now, next] = steps(experience, reward.device());
    const Tensor error = ((*model_)(now, model_->parameters().detach()) - next).square().mean(1);
    return reward + weight_ * error.view_as(reward);
  }
  void add_columns(const TandemExperience& experience, const Tensor& order, Rows& rows) override {
    const auto [now, next] = steps(experience, order.device());
    rows.named["now"] = now.index_select(0, order);
    rows.named["next"] = next.index_select(0, order);
  }
  Loss loss(const Rows& rows, const ActorOutputs& /*actor*/) override {
    const Tensor error = ((*model_)(rows.named.at("now")) - rows.named.at("next")).square().mean();
    return {error, {error}};
  }
  std::vector<Adam*> optimizers() override { return {&*optimizer_}; }
  void list(TandemPart part, NamedTensors& tensors) const override {
    model_->list("curiosity", tensors);
    if (part == TANDEM_PART_ALL) optimizer_->list("curiosity", tensors);
  }

 private:
  static std::pair<Tensor, Tensor> steps(const TandemExperience& experience, at::Device device) {
    const TandemGroupTensors& group = group_in(experience, "novelty");
    return {borrow(group.observation, device).flatten(0, 1),
            borrow(group.next_observation, device).flatten(0, 1)};
  }

  const double weight_;
  const NetworkPtr network_;
  std::optional<Model> model_;
  std::optional<Adam> optimizer_;
};

const ExtensionType kCuriosity("curiosity", Curiosity::make);

TEST(NetworkType, ServesAsActorCriticAndStudentWithOrWithoutMemory) {
  const Json type{{"type", "bottleneck"}, {"width", 2}};
  const TestLearner ppo(make_ppo, {{"actor", type},
                                   {"critic", type},
                                   {"actor_hidden", Json::array()},
                                   {"learning_rate", 0},
                                   {"clip", 1e-4}});
  EXPECT_EQ(ppo.update(ppo.collect(8))["clip_fraction"], 0);
  EXPECT_EQ(ppo.state()["actor/bottleneck/layer_1_of_1/weight"].size(), 2 * 3);
  EXPECT_EQ(ppo.state()["actor/bottleneck/head/layer_1_of_1/weight"].size(), 2 * 2);
  EXPECT_EQ(ppo.state()["critic/bottleneck/layer_1_of_1/weight"].size(), 2 * 3);

  const TestLearner student(make_distillation,
                            {{"actor", type}, {"memory", "gru"}, {"memory_width", 4}});
  EXPECT_EQ(student.state()["actor/bottleneck/head/gru/input_weight"].size(), 3 * 4 * 2);
  EXPECT_THAT(refusal([] {
                TestLearner(make_ppo, {{"actor", {{"type", "botleneck"}}}});
              }),
              HasSubstr("bottleneck"));
  EXPECT_THAT(refusal([] {
                TestLearner(make_ppo, {{"actor", {{"width", 2}}}});
              }),
              HasSubstr("actor.width"));
}

TEST(Extension, AddsItsGroupsRewardLossMetricsAndState) {
  for (const TestLearner::Make make : {make_ppo, make_appo}) {
    const TestLearner plain(make, {{"learning_rate", 0.01}});
    const TestLearner curious(make, {{"learning_rate", 0.01}, {"curiosity", 10}});
    const TandemValue stores = curious.learner->plan().stores;
    EXPECT_THAT(sdk::Texts(stores.texts, stores.texts + stores.count),
                testing::ElementsAre("critic", "novelty"));
    Batch batch = plain.collect(8);
    batch.next_observation = batch.observation * 2;
    auto first = curious.update(batch);
    EXPECT_GT(first["value_loss"], 10 * plain.update(batch)["value_loss"]);
    for (int i = 0; i < 8; ++i) curious.update(batch);
    EXPECT_LT(curious.update(batch)["prediction_loss"], first["prediction_loss"] / 10);
    EXPECT_TRUE(curious.state().contains("curiosity/adam/first_moment"));
    EXPECT_FALSE(plain.state().contains("curiosity/adam/first_moment"));
  }
}

}  // namespace
}  // namespace tandem::algos
