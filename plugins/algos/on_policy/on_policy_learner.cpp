#include "on_policy/on_policy_learner.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "acting/onnx_writer.hpp"
#include "acting/policies.hpp"

namespace tandem::algos {
namespace {

constexpr const char* kConfiguredRate = "configured_learning_rate";
constexpr double kLeastSigma = 1e-6;

// The first ones are means over an update's minibatches.
constexpr int kMeanMetrics = 5;
const sdk::TextList kMetrics({"surrogate_loss", "value_loss", "entropy", "kl", "clip_fraction",
                              "learning_rate", "sigma"});

TandemPlan make_plan(const OnPolicySettings& settings) {
  auto plan = sdk::sized<TandemPlan>();
  plan.schedule =
      settings.asynchronous ? TANDEM_SCHEDULE_ASYNC_ON_POLICY : TANDEM_SCHEDULE_ON_POLICY;
  plan.envs = settings.envs;
  plan.steps = settings.steps;
  plan.iterations = settings.iterations;
  plan.staged_rollouts = settings.staged_rollouts;
  plan.extra_width = GaussianPolicy::extra_width(settings.actor_widths.back());
  plan.scratch_width = FrozenNetwork::scratch_width(MlpShape{settings.actor_widths}.widest());
  plan.capabilities = TANDEM_LEARNER_HAS_PEERS;
  plan.metrics = kMetrics.value();
  plan.inference_width = settings.actor_widths.back();

  // Weights with their gradients, moments and saved copies; copies of the rollout; and the
  // activations of a minibatch with their gradients.
  const int images = settings.mirrors.action.empty() ? 1 : 2;
  const double rows = 1.0 * settings.envs * settings.steps * settings.staged_rollouts * images;
  double floats = 0;
  for (const MlpShape& shape : {MlpShape{settings.actor_widths}, {settings.critic_widths}}) {
    floats += 12 * shape.parameter_count() +
              3 * rows * (shape.widths.front() + shape.widths.back() + 4) +
              3 * rows / settings.minibatches * shape.activation_count();
  }
  plan.device_bytes = bytes_of_floats(floats);
  return plan;
}

}  // namespace

std::vector<Tensor*> OnPolicyLearner::Rows::columns() {
  std::vector all{&observation,
                  &critic_observation,
                  &action,
                  &old_mean,
                  &old_log_prob,
                  &old_value,
                  &advantage,
                  &target,
                  &mirrored_observation,
                  &mirrored_critic_observation};
  std::erase_if(all, [](const Tensor* column) { return !column->defined(); });
  return all;
}

OnPolicyLearner::Rows OnPolicyLearner::Rows::map(
    const std::function<Tensor(const Tensor&)>& change) const {
  Rows changed = *this;
  for (Tensor* column : changed.columns()) *column = change(*column);
  return changed;
}

OnPolicyLearner::Weights::Weights(const OnPolicySettings& settings, sdk::Random actor_random,
                                  sdk::Random critic_random, at::Device device)
    : actor_normalizer(settings.actor_widths.front(), settings.normalize, device),
      critic_normalizer(settings.critic_widths.front(), settings.normalize, device),
      actor({.widths = settings.actor_widths,
             .extra = std::vector(settings.actor_widths.back(),
                                  static_cast<float>(settings.initial_sigma))},
            actor_random, device),
      critic({settings.critic_widths}, critic_random, device),
      actor_optimizer(actor.parameters()),
      critic_optimizer(critic.parameters()),
      rate(at::full({}, settings.learning_rate, at::device(device).dtype(at::kFloat))),
      updates(at::zeros({}, at::kLong)),
      mirrors(settings.mirrors, device) {}

OnPolicyLearner::OnPolicyLearner(const TandemLearnerArgs& args, bool asynchronous)
    : TorchLearner(args), settings_(PresetSettings(args), asynchronous) {
  plan_ = make_plan(settings_);
}

void OnPolicyLearner::start(const TandemStartArgs& args) {
  TorchLearner::start(args);
  weights_ =
      std::make_unique<Weights>(settings_, random_for("actor"), random_for("critic"), device_);
  metric_sums_ = at::zeros({kMeanMetrics}, floats());
}

NamedTensors OnPolicyLearner::list(TandemPart part) const {
  NamedTensors tensors;
  weights_->actor_normalizer.list("actor", tensors);
  weights_->actor.list("actor", tensors);
  if (part == TANDEM_PART_POLICY) return tensors;
  weights_->critic_normalizer.list("critic", tensors);
  weights_->critic.list("critic", tensors);
  if (part == TANDEM_PART_WEIGHTS) return tensors;
  weights_->actor_optimizer.list("actor", tensors);
  weights_->critic_optimizer.list("critic", tensors);
  tensors.emplace_back("learning_rate", weights_->rate);
  tensors.emplace_back("updates", weights_->updates);
  return tensors;
}

void OnPolicyLearner::save(const TandemArchive& archive, TandemPart part) {
  TorchLearner::save(archive, part);
  if (part != TANDEM_PART_ALL) return;
  save_tensors({{kConfiguredRate, at::full({}, settings_.learning_rate, at::kFloat)}}, archive);
}

// The stored learning rate has adapted from the configured one. If that was edited, it starts anew.
void OnPolicyLearner::load(const TandemArchive& archive, TandemPart part) {
  TorchLearner::load(archive, part);
  if (part != TANDEM_PART_ALL) return;
  const Tensor now = at::full({}, settings_.learning_rate, at::kFloat);
  const Tensor before = now.clone();
  if (archive.contains(archive.context, kConfiguredRate) != 0) {
    load_tensors({{kConfiguredRate, before}}, archive);
  }
  if (settings_.kl_target == 0 || !before.equal(now)) weights_->rate.copy_(now);
}

std::unique_ptr<TandemPolicy> OnPolicyLearner::snapshot() const {
  return std::make_unique<GaussianPolicy>(weights_->actor.freeze(weights_->actor_normalizer),
                                          to_vector(sigma()));
}

void OnPolicyLearner::export_onnx(const TandemOnnxBuilder& builder) const {
  write_onnx(weights_->actor.freeze(weights_->actor_normalizer), {}, builder);
}

Tensor OnPolicyLearner::sigma_from(const Tensor& extra) { return extra.clamp_min(kLeastSigma); }

Tensor OnPolicyLearner::sigma() const {
  return sigma_from(weights_->actor.extra(weights_->actor.parameters().detach()));
}

Tensor OnPolicyLearner::pick(const DLTensor& column, const Tensor& steps) const {
  return borrow(column, device_).flatten(0, 1).index_select(0, steps);
}

Tensor OnPolicyLearner::valid_steps(const TandemExperience& experience) const {
  const Tensor end = borrow(experience.end, device_).flatten();
  Tensor valid = (end != int{TANDEM_END_DIVERGED}).nonzero().flatten().cpu();
  if (valid.size(0) < settings_.minibatches) {
    throw sdk::Error(TANDEM_FAILED, "too few steps are left to learn from; the rest diverged");
  }
  return valid;
}

Tensor OnPolicyLearner::shuffle(const Tensor& steps, int epoch) const {
  sdk::Random random(key_for("shuffle") + epoch, peers_.rank(), weights_->updates.item<int64_t>());
  const Tensor order = steps.clone();
  auto* step = order.data_ptr<int64_t>();
  for (int64_t i = order.size(0) - 1; i > 0; --i) std::swap(step[i], step[random.below(i + 1)]);
  return order.to(device_);
}

Tensor OnPolicyLearner::evaluate(const Mlp& network, const Tensor& flat, const Tensor& input,
                                 const TandemUpdateArgs& args) const {
  std::vector<Tensor> pieces = input.chunk(settings_.minibatches);
  for (Tensor& piece : pieces) {
    stop_if_asked(args);
    piece = network(piece, flat).rows;
  }
  return at::cat(pieces);
}

OnPolicyLearner::Values OnPolicyLearner::values(const TandemExperience& experience,
                                                const TandemUpdateArgs& args) const {
  const Normalizer& normalizer = weights_->critic_normalizer;
  const auto value_of = [&](const Tensor& normalized) {
    return evaluate(weights_->critic, weights_->critic.parameters().detach(), normalized, args)
        .squeeze(1);
  };
  const Tensor end = borrow(experience.end, device_);
  const Tensor observation =
      normalizer(borrow(experience.critic_observation, device_).flatten(0, 1));
  const Tensor value = value_of(observation).view_as(end);

  // The next step's value serves, except after a time limit and after the last step.
  const Tensor unknown = end == int{TANDEM_END_TRUNCATED};
  unknown[-1].fill_(true);
  const Tensor steps = unknown.flatten().nonzero().flatten();
  const Tensor next_value = value.roll(-1, 0);
  next_value.view(-1).index_copy_(
      0, steps, value_of(normalizer(pick(experience.next_critic_observation, steps))));
  return {observation, value, next_value};
}

void OnPolicyLearner::add_mirror_images(const TandemExperience& experience, const Tensor& steps,
                                        Rows& rows) const {
  const Mirrors& mirrors = weights_->mirrors;
  if (!mirrors.enabled) return;
  rows.mirrored_observation =
      weights_->actor_normalizer(mirrors.observation(pick(experience.observation, steps)));
  if (!settings_.symmetry) return;
  rows.mirrored_critic_observation = weights_->critic_normalizer(
      mirrors.critic_observation(pick(experience.critic_observation, steps)));
}

void OnPolicyLearner::update_normalizers(const TandemExperience& experience, const Tensor& steps) {
  if (!settings_.normalize) return;
  const Mirrors& mirrors = weights_->mirrors;
  weights_->actor_normalizer.update(mirrors.observation.append(pick(experience.observation, steps)),
                                    peers_);
  weights_->critic_normalizer.update(
      mirrors.critic_observation.append(pick(experience.critic_observation, steps)), peers_);
}

void OnPolicyLearner::run_epoch(const Rows& rows, const Tensor& old_sigma,
                                const TandemUpdateArgs& args) {
  const int64_t count = rows.action.size(0);
  for (int64_t i = 0; i < settings_.minibatches; ++i) {
    stop_if_asked(args);
    const auto minibatch = [&](const Tensor& all) {
      return all.slice(0, i * count / settings_.minibatches,
                       (i + 1) * count / settings_.minibatches);
    };
    Rows some = rows.map(minibatch);
    Tensor sigma = old_sigma;
    std::vector<Tensor*> inputs = some.columns();
    inputs.push_back(&sigma);
    graphs_.run(0, inputs, [&] { learn(some, sigma); });
  }
}

void OnPolicyLearner::learn(const Rows& rows, const Tensor& old_sigma) {
  Weights& weights = *weights_;
  const Mirrors& mirrors = weights.mirrors;
  const auto [means, raw_sigma] = weights.actor(
      mirrors.enabled ? at::cat({rows.observation, rows.mirrored_observation}) : rows.observation);
  const Tensor mean = mirrors.enabled ? means.chunk(2)[0] : means;
  const Tensor sigma = sigma_from(raw_sigma);

  // With symmetry, each mirrored step repeats its original's old density, value and advantage.
  const bool doubled = settings_.symmetry;
  const auto repeat = [&](const Tensor& column) { return doubled ? column.repeat(2) : column; };
  const Tensor density = doubled ? log_prob(mirrors.action.append(rows.action), means, sigma)
                                 : log_prob(rows.action, mean, sigma);
  const Tensor ratio = (density - repeat(rows.old_log_prob)).exp();
  const Tensor value =
      weights
          .critic(doubled ? at::cat({rows.critic_observation, rows.mirrored_critic_observation})
                          : rows.critic_observation)
          .rows.squeeze(1);

  const Tensor surrogate = surrogate_loss(ratio, repeat(rows.advantage), settings_.clip);
  const Tensor regression =
      value_loss(value, repeat(rows.old_value), repeat(rows.target), settings_.clip);
  const Tensor spread = entropy(sigma);
  Tensor loss = surrogate + settings_.value_weight * regression - settings_.entropy_weight * spread;
  if (settings_.mirror_weight > 0) {
    const Tensor asymmetry = means.chunk(2)[1] - mirrors.action(mean.detach());
    loss = loss + settings_.mirror_weight * asymmetry.square().mean();
  }
  back_propagate(loss);

  const at::NoGradGuard no_gradients;
  const Tensor kl = mean_kl(rows.old_mean, old_sigma, mean, sigma);
  peers_.average({weights.actor_optimizer.gradient(), weights.critic_optimizer.gradient(), kl});
  optimize(kl);
  const Tensor clipped = ((ratio - 1).abs() > settings_.clip).mean(at::kFloat);
  metric_sums_ += at::stack({surrogate, regression, spread, kl, clipped});
}

void OnPolicyLearner::adapt_learning_rate(const Tensor& kl, RateRule rule) {
  if (settings_.kl_target == 0) return;
  weights_->rate.copy_(adapt_rate(weights_->rate, kl, settings_.kl_target, rule));
}

void OnPolicyLearner::finish_update(const TandemUpdateArgs& args) {
  const Tensor means = metric_sums_ / (1.0 * settings_.epochs * settings_.minibatches);
  metric_sums_.zero_();
  weights_->updates += 1;
  require_finite({weights_->actor.parameters(), weights_->critic.parameters()});
  const std::vector<float> metrics =
      to_vector(at::cat({means, at::stack({weights_->rate, sigma().mean()})}));
  std::copy(metrics.begin(), metrics.end(), args.metrics);
}

}  // namespace tandem::algos
