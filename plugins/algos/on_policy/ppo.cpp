// Proximal policy optimisation (Schulman et al., arXiv 1707.06347).
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "on_policy/on_policy_learner.hpp"

namespace tandem::algos {
namespace {

class Ppo : public OnPolicyLearner {
 public:
  explicit Ppo(const TandemLearnerArgs& args) : OnPolicyLearner(args, /*asynchronous=*/false) {}

  void start(const TandemStartArgs& args) override {
    OnPolicyLearner::start(args);
    has_stepped_ = at::zeros({}, floats());
    if (plan_.hidden_width > 0 && weights_->mirrors.enabled) {
      mirrored_hidden_ = at::zeros({plan_.envs, plan_.hidden_width}, floats());
    }
  }

  // A resumed run may have turned symmetry on.
  void load(const TandemArchive& archive, TandemPart part) override {
    OnPolicyLearner::load(archive, part);
    if (part == TANDEM_PART_ALL && mirrored_hidden_.defined() &&
        stored_shape(archive, kMirroredHidden)) {
      load_tensors({{kMirroredHidden, mirrored_hidden_}}, archive);
    }
  }
  void save(const TandemArchive& archive, TandemPart part) override {
    OnPolicyLearner::save(archive, part);
    if (part == TANDEM_PART_ALL && mirrored_hidden_.defined())
      save_tensors({{kMirroredHidden, mirrored_hidden_}}, archive);
  }

  // One shuffle serves all epochs, so the minibatches are cut once.
  void update(const TandemUpdateArgs& args) override {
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

 private:
  static constexpr const char* kMirroredHidden = "mirrored_hidden";

  // Before an update's first step, the KL is 0 but for rounding, which must not raise the rate.
  void optimize(const Tensor& kl) override {
    if (settings_.kl_target > 0) {
      adapt_learning_rate(kl * has_stepped_, kPpoRateRule);
      has_stepped_.fill_(1);
    }
    Adam::step({&weights_->actor.optimizer, &weights_->critic_optimizer}, rate(),
               settings_.max_gradient_norm, Adam::Clipping::kEach);
  }

  // A hidden state cannot be mirrored. The actor instead runs on the mirrored observations with a
  // second hidden state, which is carried from one rollout to the next.
  Sequences sequences(const TandemExperience& experience) {
    const GaussianActor& actor = weights_->actor;
    const Tensor raw = borrow(experience.observation, device_);
    const Tensor hidden = borrow(experience.initial_hidden, device_);
    const Tensor continues =
        (borrow(experience.end, device_) == int{TANDEM_END_NONE}).to(at::kFloat);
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

  Rows prepare(const TandemExperience& experience, const Tensor& order,
               const TandemUpdateArgs& args) const {
    const auto ordered = [&](const Tensor& steps) {
      return steps.flatten().index_select(0, order);
    };
    const Values estimate = values(experience, args);
    const Tensor advantage =
        ordered(compute_gae(rewards(experience), borrow(experience.end, device_), estimate.value,
                            estimate.next_value, settings_.gamma, settings_.lambda));
    const Tensor old_value = ordered(estimate.value);
    const Tensor extra = gather_steps(experience.extra, order);
    Rows rows{
        .observation = weights_->actor.normalizer(gather_steps(experience.observation, order)),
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

  Tensor has_stepped_;      // in this update; a tensor, so that a captured graph reads it
  Tensor mirrored_hidden_;  // [N, hidden_width], with memory and mirror images
};

}  // namespace

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args) {
  return std::make_unique<Ppo>(args);
}

}  // namespace tandem::algos
