// Proximal policy optimisation. T steps, N environments, B rows, A actions.
#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <numeric>

#include "gaussian_policy.hpp"
#include "network.hpp"
#include "onnx_writer.hpp"
#include "ppo_math.hpp"
#include "ppo_settings.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::algos {
namespace {

constexpr double kLeastSigma = 1e-6;

// The first five are means over an update's minibatches.
const sdk::TextList kMetrics({"surrogate_loss", "value_loss", "entropy", "kl", "clip_fraction",
                              "learning_rate", "sigma"});

// A rollout's valid steps in a random order, or a slice of that. Observations are normalised.
struct Rows {
  Tensor observation, critic_observation;                // [B, width]
  Tensor action, old_mean;                               // [B, A]
  Tensor old_log_density, old_value, advantage, target;  // [B]

  Rows slice(int64_t first, int64_t end) const {
    const auto cut = [&](const Tensor& all) { return all.slice(0, first, end); };
    return {cut(observation),     cut(critic_observation), cut(action),    cut(old_mean),
            cut(old_log_density), cut(old_value),          cut(advantage), cut(target)};
  }
};

// Everything that a checkpoint holds.
struct Weights {
  Weights(const PpoSettings& settings, uint64_t seed, at::Device device)
      : actor_normalizer(settings.actor_widths.front(), settings.normalize, device),
        critic_normalizer(settings.critic_widths.front(), settings.normalize, device),
        actor(settings.actor_widths,
              std::vector(settings.actor_widths.back(), static_cast<float>(settings.initial_sigma)),
              sdk::Random(sdk::derive_key(seed, "actor")), device),
        critic(settings.critic_widths, {}, sdk::Random(sdk::derive_key(seed, "critic")), device),
        actor_optimizer(actor.parameters()),
        critic_optimizer(critic.parameters()),
        rate(at::full({}, settings.learning_rate, at::device(device).dtype(at::kFloat))) {}

  NamedTensors list(TandemLoad what) const {
    NamedTensors tensors;
    actor_normalizer.list("actor", tensors);
    critic_normalizer.list("critic", tensors);
    actor.list("actor", tensors);
    critic.list("critic", tensors);
    if (what == TANDEM_LOAD_WEIGHTS) return tensors;
    actor_optimizer.list("actor", tensors);
    critic_optimizer.list("critic", tensors);
    tensors.emplace_back("learning_rate", rate);
    tensors.emplace_back("updates", updates);
    return tensors;
  }

  Tensor sigma() const { return actor.extra().clamp_min(kLeastSigma); }

  Normalizer actor_normalizer, critic_normalizer;
  Mlp actor, critic;
  Adam actor_optimizer, critic_optimizer;
  Tensor rate;
  Tensor updates = at::zeros({}, at::kLong);
};

TandemPlan make_plan(const PpoSettings& settings) {
  auto plan = sdk::sized<TandemPlan>();
  plan.schedule = TANDEM_SCHEDULE_ON_POLICY;
  plan.envs = settings.envs;
  plan.steps = settings.steps;
  plan.iterations = settings.iterations;
  plan.extra_width = GaussianPolicy::extra_width(settings.actor_widths.back());
  plan.scratch_width = GaussianPolicy::scratch_width(settings.actor_widths);
  plan.metrics = kMetrics.value();

  // Weights with their gradients, moments and saved copies; copies of the rollout; and the
  // activations of a minibatch with their gradients.
  const double rows = static_cast<double>(settings.envs) * settings.steps;
  double floats = 0;
  for (const std::vector<int>& widths : {settings.actor_widths, settings.critic_widths}) {
    floats += 12 * Mlp::parameter_count(widths) + 3 * rows * (widths.front() + widths.back() + 4) +
              3 * rows / settings.minibatches * std::accumulate(widths.begin(), widths.end(), 0);
  }
  plan.device_bytes = static_cast<uint64_t>(std::min(floats * sizeof(float), 1e19));
  return plan;
}

class Ppo : public TandemLearner {
 public:
  explicit Ppo(const TandemLearnerArgs& args)
      : settings_(args),
        plan_(make_plan(settings_)),
        seed_(args.seed),
        device_(args.device->runtime_device),
        abi_device_(args.device->device) {}

  const TandemPlan& plan() const override { return plan_; }

  void start(const TandemStartArgs& args) override {
    peers_ = Peers(args.peers, abi_device_);
    weights_ = std::make_unique<Weights>(settings_, seed_, device_);
  }

  void update(const TandemUpdateArgs& args) override {
    const TandemExperience experience = sdk::upgrade(args.experience);
    const Tensor order = shuffled_valid_steps(borrow(experience.end, device_));
    const Rows rows = prepare(experience, order, args);
    const Tensor old_sigma = weights_->sigma();

    // One shuffle serves all epochs, so a minibatch is a slice and costs no copy.
    const int64_t count = order.size(0);
    std::vector<Tensor> reports;
    for (int epoch = 0; epoch < settings_.epochs; ++epoch) {
      for (int64_t i = 0; i < settings_.minibatches; ++i) {
        stop_if_asked(args);
        reports.push_back(learn(
            rows.slice(i * count / settings_.minibatches, (i + 1) * count / settings_.minibatches),
            old_sigma));
      }
    }

    // The normalisers move only now, so that the update saw what the policy saw when it acted.
    weights_->actor_normalizer.absorb(pick(experience.observation, order), peers_);
    weights_->critic_normalizer.absorb(pick(experience.critic_observation, order), peers_);
    weights_->updates += 1;
    require_finite_weights();

    const std::vector<float> metrics = to_vector(at::cat(
        {at::stack(reports).mean(0), at::stack({weights_->rate, weights_->sigma().mean()})}));
    std::copy(metrics.begin(), metrics.end(), args.metrics);
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    return std::make_unique<GaussianPolicy>(frozen_actor(), to_vector(weights_->sigma()));
  }
  void save(const TandemArchive& archive) override {
    save_tensors(weights_->list(TANDEM_LOAD_ALL), archive);
  }
  void load(const TandemArchive& archive, TandemLoad what) override {
    load_tensors(weights_->list(what), archive);
  }
  void export_onnx(const TandemOnnxBuilder& builder) const override {
    write_onnx(frozen_actor(), builder);
  }

 private:
  static void stop_if_asked(const TandemUpdateArgs& args) {
    if (args.should_stop(args.context) != 0) throw sdk::Error(TANDEM_STOPPED, "stopped");
  }

  FrozenNetwork frozen_actor() const { return weights_->actor.freeze(weights_->actor_normalizer); }

  // Steps of a [T, N, ...] column, by their index among all T N.
  Tensor pick(const DLTensor& column, const Tensor& steps) const {
    return borrow(column, device_).flatten(0, 1).index_select(0, steps);
  }

  Tensor shuffled_valid_steps(const Tensor& end) const {
    const Tensor valid = (end.flatten() != int{TANDEM_END_DIVERGED}).nonzero().flatten().cpu();
    if (valid.size(0) < settings_.minibatches) {
      throw sdk::Error(TANDEM_FAILED, "too few steps are left to learn from; the rest diverged");
    }
    sdk::Random random(sdk::derive_key(seed_, "shuffle"), peers_.rank(),
                       weights_->updates.item<int64_t>());
    auto* steps = valid.data_ptr<int64_t>();
    for (int64_t i = valid.size(0) - 1; i > 0; --i) std::swap(steps[i], steps[random.below(i + 1)]);
    return valid.to(device_);
  }

  // In pieces, so that this takes no more memory, or time between polls, than a minibatch.
  Tensor values(const Tensor& normalized, const TandemUpdateArgs& args) const {
    std::vector<Tensor> pieces = normalized.chunk(settings_.minibatches);
    for (Tensor& piece : pieces) {
      stop_if_asked(args);
      piece = weights_->critic(piece).rows.squeeze(1);
    }
    return at::cat(pieces);
  }

  Rows prepare(const TandemExperience& experience, const Tensor& order,
               const TandemUpdateArgs& args) const {
    const at::NoGradGuard no_gradients;
    const Normalizer& critic_normalizer = weights_->critic_normalizer;
    const Tensor end = borrow(experience.end, device_);
    const Tensor critic_observation =
        critic_normalizer(borrow(experience.critic_observation, device_).flatten(0, 1));
    const Tensor value = values(critic_observation, args).view_as(end);

    // The next step's value serves, except after a time limit and after the last step.
    const Tensor unknown = end == int{TANDEM_END_TRUNCATED};
    unknown[-1].fill_(true);
    const Tensor steps = unknown.flatten().nonzero().flatten();
    const Tensor next_value = value.roll(-1, 0);
    next_value.view(-1).index_copy_(
        0, steps, values(critic_normalizer(pick(experience.next_critic_observation, steps)), args));

    const Tensor advantage = advantages(borrow(experience.reward, device_), end, value, next_value,
                                        settings_.gamma, settings_.lambda)
                                 .flatten()
                                 .index_select(0, order);
    const Tensor old_value = value.flatten().index_select(0, order);
    const Tensor extra = pick(experience.extra, order);
    return {.observation = weights_->actor_normalizer(pick(experience.observation, order)),
            .critic_observation = critic_observation.index_select(0, order),
            .action = pick(experience.action, order),
            .old_mean = extra.slice(1, 0, -1).contiguous(),
            .old_log_density = extra.select(1, -1).contiguous(),
            .old_value = old_value,
            .advantage = standardize(advantage, peers_),
            .target = advantage + old_value};
  }

  // One optimiser step. Returns its share of the metrics.
  Tensor learn(const Rows& rows, const Tensor& old_sigma) {
    Weights& weights = *weights_;
    const auto [mean, raw_sigma] = weights.actor(rows.observation);
    const Tensor sigma = raw_sigma.clamp_min(kLeastSigma);
    const Tensor ratio = (log_density(rows.action, mean, sigma) - rows.old_log_density).exp();
    const Tensor value = weights.critic(rows.critic_observation).rows.squeeze(1);

    const Tensor surrogate = surrogate_loss(ratio, rows.advantage, settings_.clip);
    const Tensor regression = value_loss(value, rows.old_value, rows.target, settings_.clip);
    const Tensor spread = entropy(sigma);
    (surrogate + settings_.value_weight * regression - settings_.entropy_weight * spread)
        .backward();

    const at::NoGradGuard no_gradients;
    const Tensor kl = mean_kl(rows.old_mean, old_sigma, mean, sigma);
    peers_.average(kl);
    if (settings_.kl_target > 0)
      weights.rate.copy_(adapt_rate(weights.rate, kl, settings_.kl_target));
    weights.actor_optimizer.step(weights.rate, settings_.max_gradient_norm, peers_);
    weights.critic_optimizer.step(weights.rate, settings_.max_gradient_norm, peers_);
    const Tensor clipped = ((ratio - 1).abs() > settings_.clip).mean(at::kFloat);
    return at::stack({surrogate, regression, spread, kl, clipped});
  }

  void require_finite_weights() const {
    for (const Mlp* network : {&weights_->actor, &weights_->critic}) {
      if (!network->parameters().isfinite().all().item<bool>()) {
        throw sdk::Error(TANDEM_FAILED,
                         "PPO's weights are no longer finite; lower algorithm.learning_rate or the "
                         "reward weights");
      }
    }
  }

  const PpoSettings settings_;
  const TandemPlan plan_;
  const uint64_t seed_;
  const at::Device device_;
  const DLDevice abi_device_;
  Peers peers_;
  std::unique_ptr<Weights> weights_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args) {
  return std::make_unique<Ppo>(args);
}

}  // namespace tandem::algos
