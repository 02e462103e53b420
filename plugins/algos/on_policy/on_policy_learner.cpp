#include "on_policy/on_policy_learner.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

namespace tandem::algos {
namespace {

constexpr const char* kConfiguredRate = "configured_learning_rate";
// The last metrics are values at the end of an update. The others are means over its minibatches.
constexpr int kFinalMetrics = 2;

// Weights with their gradients, moments and saved copies; copies of the rollout; and the
// activations of a minibatch with their gradients.
uint64_t device_bytes(const OnPolicySettings& settings) {
  const int images = settings.mirrors.action.empty() ? 1 : 2;
  const double rows = 1.0 * settings.envs * settings.steps * settings.staged_rollouts * images;
  double floats = 3 * rows * (settings.actor_inputs + settings.critic_inputs);
  for (const NetworkPtr& network : {settings.actor, settings.critic}) {
    floats += (12 + (settings.equivariant ? ParameterMirrors::kFloatsPerParameter : 0)) *
                  static_cast<double>(network->parameter_count()) +
              3 * rows * (network->sizes().outputs + 4) +
              3 * rows / settings.minibatches * network->sizes().activations;
  }
  return bytes_of_floats(floats);
}

}  // namespace

OnPolicyLearner::Weights::Weights(const OnPolicySettings& settings, sdk::Random actor_random,
                                  sdk::Random critic_random, at::Device device)
    : actor(settings.actor, settings.actor_inputs, settings.normalize, settings.initial_sigma,
            actor_random, device,
            {.muon = settings.muon, .rounds_products = settings.rounds_products}),
      critic_normalizer(settings.critic_inputs, settings.normalize, device),
      critic(settings.critic, critic_random, device),
      critic_optimizer(critic.make_optimizer(
          {.muon = settings.muon, .rounds_products = settings.rounds_products})),
      rate(at::full({}, settings.learning_rate, at::device(device).dtype(at::kFloat))),
      updates(at::zeros({}, at::kLong)),
      mirrors(settings.mirrors, device),
      equivariance(settings.parameter_mirrors(), actor.optimizer, critic_optimizer) {}

OnPolicyLearner::OnPolicyLearner(const TandemLearnerArgs& args, bool asynchronous,
                                 Additions additions)
    : TorchLearner(args), settings_(PresetSettings(args), asynchronous, std::move(additions)) {
  Extension::Needs all{
      {"critic"}, {"critic"}, {"surrogate_loss", "value_loss", "entropy", "kl", "clip_fraction"}};
  const auto append = [](sdk::Texts& list, const sdk::Texts& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  for (const auto& extension : settings_.extensions) {
    const Extension::Needs needs = extension->needs();
    append(all.groups, needs.groups);
    append(all.next_groups, needs.next_groups);
    append(all.metrics, needs.metrics);
  }
  append(all.metrics, {"learning_rate", "sigma"});
  metric_names_ = sdk::TextList(all.metrics);
  stored_groups_ = sdk::TextList(all.groups);
  stored_next_groups_ = sdk::TextList(all.next_groups);

  plan_ = sdk::sized<TandemPlan>();
  plan_.schedule = asynchronous ? TANDEM_SCHEDULE_ASYNC_ON_POLICY : TANDEM_SCHEDULE_ON_POLICY;
  plan_.envs = settings_.envs;
  plan_.steps = settings_.steps;
  plan_.iterations = settings_.iterations;
  plan_.staged_rollouts = settings_.staged_rollouts;
  plan_.device_bytes = device_bytes(settings_);
  plan_.capabilities = TANDEM_LEARNER_HAS_PEERS;
  plan_.metrics = metric_names_.value();
  plan_.names_groups = 1;
  plan_.stores = stored_groups_.value();
  plan_.stores_next = stored_next_groups_.value();
  GaussianActor::plan_acting(*settings_.actor, plan_);
}

void OnPolicyLearner::start(const TandemStartArgs& args) {
  TorchLearner::start(args);
  weights_ =
      std::make_unique<Weights>(settings_, random_for("actor"), random_for("critic"), device_);
  fused_ = FusedUpdate::make(settings_, weights_->actor.model, weights_->critic);
  rate_share_ = at::ones({}, floats());
  uint64_t index = 0;
  for (const auto& extension : settings_.extensions) {
    extension->start({device_, sdk::Random(key_for("extension"), index++), weights_->mirrors,
                      peers_, weights_->actor.normalizer, settings_.envs});
    const double own_rate = extension->learning_rate();
    for (Adam* optimizer : extension->optimizers()) {
      extension_optimizers_.emplace_back(
          optimizer, own_rate > 0 ? at::full({}, own_rate, floats()) : Tensor());
    }
  }
  metric_sums_ =
      at::zeros({static_cast<int64_t>(metric_names_.value().count) - kFinalMetrics}, floats());
}

NamedTensors OnPolicyLearner::list(TandemPart part) const {
  NamedTensors tensors;
  weights_->actor.list(part, tensors);
  if (part == TANDEM_PART_POLICY) return tensors;
  weights_->critic_normalizer.list("critic", tensors);
  weights_->critic.list("critic", tensors);
  for (const auto& extension : settings_.extensions) extension->list(part, tensors);
  if (part == TANDEM_PART_WEIGHTS) return tensors;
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

// Keeps the stored adaptive learning rate, unless the configured rate changed or adaptation is off.
void OnPolicyLearner::load(const TandemArchive& archive, TandemPart part) {
  TorchLearner::load(archive, part);
  weights_->equivariance.check();
  if (part != TANDEM_PART_ALL) return;
  const Tensor now = at::full({}, settings_.learning_rate, at::kFloat);
  const Tensor before = now.clone();
  if (archive.contains(archive.context, kConfiguredRate) != 0) {
    load_tensors({{kConfiguredRate, before}}, archive);
  }
  if (settings_.kl_target == 0 || !before.equal(now)) weights_->rate.copy_(now);
}

void OnPolicyLearner::warm_start(const TandemWarmStartArgs& args) {
  TorchLearner::warm_start(args);
  weights_->equivariance.check(args);
}

Tensor OnPolicyLearner::gather_steps(const DLTensor& column, const Tensor& steps) const {
  return borrow(column, device_).flatten(0, 1).index_select(0, steps);
}

Tensor OnPolicyLearner::valid_steps(const TandemExperience& experience) const {
  const Tensor end = borrow(experience.end, device_).flatten();
  Tensor valid = (end != int{TANDEM_END_DIVERGED}).nonzero().flatten().cpu();
  if (valid.size(0) < settings_.minibatches) throw too_few_steps();
  return valid;
}

sdk::Random OnPolicyLearner::shuffle_random(int epoch) const {
  return sdk::Random(key_for("shuffle") + epoch, peers_.rank(), weights_->updates.item<int64_t>());
}

Tensor OnPolicyLearner::evaluate(const Model& network, const Tensor& flat, const Tensor& input,
                                 const TandemUpdateArgs& args) const {
  if (fused_) return fused_->evaluate(network, flat, input);
  std::vector<Tensor> pieces = input.chunk(settings_.minibatches);
  for (Tensor& piece : pieces) {
    stop_if_asked(args);
    piece = network(piece, flat);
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

  // V(s') is the next step's V(s), except at a truncation and at the rollout's last step.
  const Tensor needs_next_value = end == int{TANDEM_END_TRUNCATED};
  needs_next_value[-1].fill_(true);
  const Tensor steps = needs_next_value.flatten().nonzero().flatten();
  const Tensor next_value = value.roll(-1, 0);
  next_value.view(-1).index_copy_(
      0, steps, value_of(normalizer(gather_steps(experience.next_critic_observation, steps))));
  return {observation, value, next_value};
}

Tensor OnPolicyLearner::rewards(const TandemExperience& experience) const {
  Tensor reward = borrow(experience.reward, device_);
  for (const auto& extension : settings_.extensions)
    reward = extension->add_reward(experience, reward);
  return reward;
}

void OnPolicyLearner::complete_rows(const TandemExperience& experience, const Tensor& steps,
                                    Rows& rows) const {
  for (const auto& extension : settings_.extensions)
    extension->add_columns(experience, steps, rows);
  const Mirrors& mirrors = weights_->mirrors;
  if (!mirrors.enabled || weights_->equivariance.holds()) return;
  rows.mirrored_observation =
      weights_->actor.normalizer(mirrors.observation(gather_steps(experience.observation, steps)));
  if (!settings_.symmetry) return;
  rows.mirrored_action = mirrors.action(rows.action);
  rows.mirrored_critic_observation = weights_->critic_normalizer(
      mirrors.critic_observation(gather_steps(experience.critic_observation, steps)));
}

void OnPolicyLearner::update_normalizers(const TandemExperience& experience, const Tensor& steps) {
  if (!settings_.normalize) return;
  const TaskMirrors& mirrors = settings_.mirrors;
  weights_->actor.normalizer.update(gather_steps(experience.observation, steps), peers_,
                                    mirrors.observation);
  weights_->critic_normalizer.update(gather_steps(experience.critic_observation, steps), peers_,
                                     mirrors.critic_observation);
}

void OnPolicyLearner::run_epoch(const std::vector<Minibatch>& minibatches, const Tensor& old_sigma,
                                const TandemUpdateArgs& args) {
  const double progress =
      std::min(weights_->updates.item<double>() / settings_.decay_iterations, 1.0);
  rate_share_.fill_(std::lerp(1.0, settings_.final_rate_share, progress));
  for (Minibatch minibatch : minibatches) {
    stop_if_asked(args);
    Tensor sigma = old_sigma;
    std::vector<Tensor*> inputs = minibatch.tensors();
    inputs.push_back(&sigma);
    graphs_.run(0, inputs, [&] { learn(minibatch, sigma); });
  }
}

Tensor OnPolicyLearner::actor_means(const Minibatch& minibatch) const {
  const Model& actor = weights_->actor.model;
  const auto& [rows, sequences] = minibatch;
  if (!sequences.observation.defined()) {
    return actor(rows.mirrored_observation.defined()
                     ? at::cat({rows.observation, rows.mirrored_observation})
                     : rows.observation);
  }
  Memory memory(sequences.initial_hidden, sequences.continues);
  return actor(sequences.observation.flatten(0, 1), actor.parameters(), memory)
      .index_select(0, sequences.loss_steps);
}

Tensor OnPolicyLearner::add_extension_losses(Tensor loss, const Rows& rows,
                                             const Extension::ActorOutputs& actor,
                                             std::vector<Tensor>& metrics) const {
  for (const auto& extension : settings_.extensions) {
    const Extension::Loss added = extension->loss(rows, actor);
    if (added.value.defined()) loss = loss.defined() ? loss + added.value : added.value;
    metrics.insert(metrics.end(), added.metrics.begin(), added.metrics.end());
  }
  return loss;
}

Tensor OnPolicyLearner::fused_losses(const Rows& rows, const Tensor& old_sigma) {
  Tensor own = fused_->losses(rows, old_sigma);
  std::vector<Tensor> metrics;
  const Tensor loss = add_extension_losses({}, rows, {}, metrics);
  if (loss.defined()) back_propagate(loss);
  return metrics.empty() ? own : at::cat({own, at::stack(metrics).detach()});
}

Tensor OnPolicyLearner::autograd_losses(const Minibatch& minibatch, const Tensor& old_sigma) {
  Weights& weights = *weights_;
  const Rows& rows = minibatch.rows;
  const Tensor means = actor_means(minibatch);
  Extension::ActorOutputs actor{means, {}, weights.actor.model.parameters()};
  if (rows.mirrored_observation.defined()) {
    actor.mean = means.chunk(2)[0];
    actor.mirrored_mean = means.chunk(2)[1];
  }
  const Tensor sigma = weights.actor.sigma(weights.actor.model.parameters());

  // With symmetry, each mirrored step repeats its original's old log_prob, value and advantage.
  const bool doubled = rows.mirrored_action.defined();
  const auto repeat = [&](const Tensor& column) { return doubled ? column.repeat(2) : column; };
  const Tensor new_log_prob =
      doubled ? log_prob(at::cat({rows.action, rows.mirrored_action}), means, sigma)
              : log_prob(rows.action, actor.mean, sigma);
  const Tensor ratio = (new_log_prob - repeat(rows.old_log_prob)).exp();
  const Tensor critic_input =
      doubled ? at::cat({rows.critic_observation, rows.mirrored_critic_observation})
              : rows.critic_observation;
  const Tensor value = weights.critic(critic_input).squeeze(1);

  const Tensor surrogate_loss =
      clipped_surrogate_loss(ratio, repeat(rows.advantage), settings_.clip);
  const Tensor value_loss =
      clipped_value_loss(value, repeat(rows.old_value), repeat(rows.target), settings_.clip);
  const Tensor entropy = gaussian_entropy(sigma);
  const Tensor loss =
      surrogate_loss + settings_.value_weight * value_loss - settings_.entropy_weight * entropy;
  std::vector<Tensor> metrics;
  back_propagate(add_extension_losses(loss, rows, actor, metrics));

  const at::NoGradGuard no_gradients;
  const Tensor kl = mean_kl(rows.old_mean, old_sigma, actor.mean, sigma);
  const Tensor clip_fraction = ((ratio - 1).abs() > settings_.clip).mean(at::kFloat);
  metrics.insert(metrics.begin(), {surrogate_loss, value_loss, entropy, kl, clip_fraction});
  return at::stack(metrics);
}

void OnPolicyLearner::learn(const Minibatch& minibatch, const Tensor& old_sigma) {
  Weights& weights = *weights_;
  const Tensor metrics =
      fused_ ? fused_losses(minibatch.rows, old_sigma) : autograd_losses(minibatch, old_sigma);
  const at::NoGradGuard no_gradients;
  const Tensor kl = metrics[3];
  std::vector<Tensor> shared{weights.actor.optimizer.gradient(),
                             weights.critic_optimizer.gradient(), kl};
  for (const auto& [optimizer, own_rate] : extension_optimizers_)
    shared.push_back(optimizer->gradient());
  peers_.average(shared);
  optimize(kl);
  for (const auto& [optimizer, own_rate] : extension_optimizers_) {
    optimizer->step(own_rate.defined() ? own_rate : rate(), settings_.max_gradient_norm);
  }
  metric_sums_ += metrics;
}

void OnPolicyLearner::adapt_learning_rate(const Tensor& kl, RateRule rule) {
  if (settings_.kl_target == 0) return;
  weights_->rate.copy_(adapt_rate(weights_->rate, kl, settings_.kl_target, rule));
}

void OnPolicyLearner::finish_update(const TandemUpdateArgs& args) {
  const Tensor means = metric_sums_ / (1.0 * settings_.epochs * settings_.minibatches);
  metric_sums_.zero_();
  weights_->updates += 1;
  require_finite({weights_->actor.model.parameters(), weights_->critic.parameters()});
  const std::vector<float> metrics =
      to_vector(at::cat({means, at::stack({rate(), weights_->actor.sigma().mean()})}));
  std::copy(metrics.begin(), metrics.end(), args.metrics);
}

}  // namespace tandem::algos
