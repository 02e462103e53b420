#include "on_policy/ppo.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

namespace tandem::algos {
namespace {

constexpr const char* kMirroredHidden = "mirrored_hidden";

}  // namespace

void Ppo::start(const TandemStartArgs& args) {
  OnPolicyLearner::start(args);
  has_stepped_ = at::zeros({}, floats());
  if (plan_.hidden_width > 0 && weights_->mirrors.enabled) {
    mirrored_hidden_ = at::zeros({plan_.envs, plan_.hidden_width}, floats());
  }
}

// A resumed run may have turned symmetry on.
void Ppo::load(const TandemArchive& archive, TandemPart part) {
  OnPolicyLearner::load(archive, part);
  if (part == TANDEM_PART_ALL && mirrored_hidden_.defined() &&
      stored_shape(archive, kMirroredHidden)) {
    load_tensors({{kMirroredHidden, mirrored_hidden_}}, archive);
  }
}

void Ppo::save(const TandemArchive& archive, TandemPart part) {
  OnPolicyLearner::save(archive, part);
  if (part == TANDEM_PART_ALL && mirrored_hidden_.defined())
    save_tensors({{kMirroredHidden, mirrored_hidden_}}, archive);
}

// One shuffle serves all epochs, so the minibatches are cut once.
void Ppo::update(const TandemUpdateArgs& args) {
  const TandemExperience experience = sdk::upgrade(args.experience);
  Tensor order;
  std::vector<Minibatch> minibatches;
  if (plan_.hidden_width == 0) {
    order = shuffled(valid_steps(experience), shuffle_random(0)).to(device_);
    minibatches = split_rows(prepare(experience, order, args), settings_.minibatches);
  } else {
    const Tensor end = borrow(experience.end, device_).cpu();
    const SequenceSplit split(end, shuffled(at::arange(end.size(1)), shuffle_random(0)),
                              settings_.minibatches);
    order = split.steps().to(device_);
    minibatches = split.split(prepare(experience, order, args), sequences(experience));
  }
  const Tensor old_sigma = weights_->actor.sigma();
  has_stepped_.zero_();
  for (int epoch = 0; epoch < settings_.epochs; ++epoch) run_epoch(minibatches, old_sigma, args);
  // Normalisers are updated last, so that the update uses the statistics the policy acted with.
  update_normalizers(experience, order);
  finish_update(args);
}

// Before an update's first step, the KL is 0 but for rounding, which must not raise the rate.
void Ppo::optimize(const Tensor& kl) {
  if (settings_.kl_target > 0) {
    adapt_learning_rate(kl * has_stepped_, kPpoRateRule);
    has_stepped_.fill_(1);
  }
  Adam::step({&weights_->actor.optimizer, &weights_->critic_optimizer}, rate(),
             settings_.max_gradient_norm, Adam::Clipping::kEach);
}

// A hidden state cannot be mirrored. The actor instead runs on the mirrored observations with a
// second hidden state, which is carried from one rollout to the next.
Sequences Ppo::sequences(const TandemExperience& experience) {
  const GaussianActor& actor = weights_->actor;
  const Tensor raw = borrow(experience.observation, device_);
  const Tensor hidden = borrow(experience.initial_hidden, device_);
  const Tensor continues = (borrow(experience.end, device_) == int{TANDEM_END_NONE}).to(at::kFloat);
  if (!mirrored_hidden_.defined()) return {actor.normalizer(raw), hidden, continues, {}};

  const Tensor images = actor.normalizer(weights_->mirrors.observation(raw));
  Sequences both{at::cat({actor.normalizer(raw), images}, 1),
                 at::cat({hidden, mirrored_hidden_}),
                 continues.repeat({1, 2}),
                 {}};
  Memory memory(mirrored_hidden_, continues);
  actor.model(images.flatten(0, 1), actor.model.parameters().detach(), memory);
  mirrored_hidden_ = memory.final_state();
  return both;
}

Rows Ppo::prepare(const TandemExperience& experience, const Tensor& order,
                  const TandemUpdateArgs& args) const {
  const auto ordered = [&](const Tensor& steps) { return steps.flatten().index_select(0, order); };
  const Values estimate = values(experience, args);
  const Tensor advantage =
      ordered(compute_gae(rewards(experience), borrow(experience.end, device_), estimate.value,
                          estimate.next_value, settings_.gamma, settings_.lambda));
  const Tensor old_value = ordered(estimate.value);
  const Tensor extra = gather_steps(experience.extra, order);
  Rows rows{.observation = weights_->actor.normalizer(gather_steps(experience.observation, order)),
            .critic_observation = estimate.observation.index_select(0, order),
            .action = gather_steps(experience.action, order),
            .old_mean = extra.slice(1, 0, -1).contiguous(),
            .old_log_prob = extra.select(1, -1).contiguous(),
            .old_value = old_value,
            .advantage = standardize(advantage, peers_),
            .target = advantage + old_value};
  complete_rows(experience, order, rows);
  return rows;
}

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args) {
  return std::make_unique<Ppo>(args);
}

}  // namespace tandem::algos
