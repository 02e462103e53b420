#include "off_policy/off_policy_learner.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "common/equivariance.hpp"

namespace tandem::algos {
namespace {

// By Metric.
const sdk::TextList kMetricNames({"critic_loss", "actor_loss", "value", "edge_mass",
                                  "learning_rate", "entropy", "temperature"});

}  // namespace

Tensor state_action(const Tensor& critic_observation, const Tensor& action) {
  return at::cat({critic_observation, action}, 1);
}

OffPolicyLearner::OffPolicyLearner(const TandemLearnerArgs& args, const OffPolicySettings& defaults)
    : TorchLearner(args),
      settings_(defaults.read(PresetSettings(args))),
      observation_width_(args.observation_width),
      critic_observation_width_(args.critic_observation_width),
      action_width_(args.action_width) {
  for (const float scale : settings_.action_scale) log_scale_ += std::log(scale);
}

void OffPolicyLearner::complete_plan(const Needs& needs) {
  needs_ = needs;
  // Weights with their gradients, moments, targets and saved copies; prepared copies of the
  // batches; and one batch's activations with their gradients.
  const double row = 2.0 * (observation_width_ + critic_observation_width_) + 3 * action_width_;
  const double floats =
      (14 + (needs.equivariant ? ParameterMirrors::kFloatsPerParameter : 0)) * needs.parameters +
      settings_.batch_rows *
          (3 * row * settings_.updates + 2 * needs.activations + 16 * settings_.atoms);
  TandemValue metrics = kMetricNames.value();
  if (!needs.has_temperature) metrics.count = kEntropy;
  plan_ = sdk::sized<TandemPlan>();
  plan_.schedule = TANDEM_SCHEDULE_OFF_POLICY;
  plan_.envs = settings_.envs;
  plan_.steps = settings_.steps;
  plan_.cycles = settings_.cycles;
  plan_.iterations = settings_.iterations;
  plan_.state_width = needs.state_width;
  plan_.scratch_width = FrozenNetwork::scratch_width(needs.widest_actor_layer);
  plan_.device_bytes = bytes_of_floats(floats);
  plan_.metrics = metrics;
  plan_.inference_width = needs.actor_outputs;
  plan_.observes = settings_.normalize_reward ? 1 : 0;
  plan_.replay_steps = settings_.replay_steps;
  plan_.warmup_steps = settings_.warmup_steps;
  plan_.batches = settings_.updates;
  plan_.batch_rows = settings_.batch_rows / (settings_.symmetry() ? 2 : 1);
  plan_.return_steps = settings_.return_steps;
  plan_.gamma = settings_.gamma;
  plan_.capabilities = TANDEM_LEARNER_HAS_PEERS;
}

void OffPolicyLearner::start(const TandemStartArgs& args) {
  TorchLearner::start(args);
  noise_.emplace(int64_t{settings_.batch_rows} * action_width_, random_for("noise"), device_);
  support_.emplace(settings_.support, settings_.atoms, device_);
  actor_normalizer_.emplace(observation_width_, needs_.normalizes_actor, device_);
  critic_normalizer_.emplace(critic_observation_width_, needs_.normalizes_critic, device_);
  mirrors_.emplace(settings_.mirrors, device_);
  if (settings_.normalize_reward) {
    reward_scale_.emplace(settings_.envs, settings_.gamma,
                          std::max(-settings_.support.low, settings_.support.high));
  }
  action_scale_ = at::tensor(settings_.action_scale, at::kFloat).to(device_);
  constant_rate_ = at::full({}, settings_.learning_rate, floats());
  steps_ = at::zeros({}, at::kLong);
  metrics_ = at::zeros({kCount}, floats());
  build();
}

void OffPolicyLearner::observe(const TandemExperience& rollout) {
  reward_scale_->observe(borrow(rollout.reward, device_), borrow(rollout.end, device_), peers_);
}

OffPolicyLearner::Batch OffPolicyLearner::prepare(const TandemExperience& experience) {
  const auto column = [&](const DLTensor& tensor) { return borrow(tensor, device_); };
  const bool is_doubled = mirrors_->enabled && !is_equivariant();
  const auto repeated = [&](const Tensor& rows) { return is_doubled ? rows.repeat({1, 2}) : rows; };
  const auto with_images = [&](const SignedPermutation& mirror, const DLTensor& rows) {
    return is_doubled ? mirror.append(column(rows)) : column(rows);
  };
  const Mirrors& mirrors = *mirrors_;
  actor_normalizer_->update(column(experience.observation).flatten(0, 1), peers_,
                            settings_.mirrors.observation);
  critic_normalizer_->update(column(experience.critic_observation).flatten(0, 1), peers_,
                             settings_.mirrors.critic_observation);
  const auto for_actor = [&](const DLTensor& rows) {
    return (*actor_normalizer_)(with_images(mirrors.observation, rows));
  };
  const auto for_critics = [&](const DLTensor& rows) {
    return (*critic_normalizer_)(with_images(mirrors.critic_observation, rows));
  };

  const double divisor = reward_scale_ ? reward_scale_->divisor() : 1;
  const Tensor not_terminated = column(experience.end) != int{TANDEM_END_TERMINATED};
  return {.observation = for_actor(experience.observation),
          .next_observation = for_actor(experience.next_observation),
          .critic_observation = for_critics(experience.critic_observation),
          .next_critic_observation = for_critics(experience.next_critic_observation),
          .action = with_images(mirrors.action, experience.action) / action_scale_,
          .reward = repeated(column(experience.reward) / divisor),
          .discount = repeated(column(experience.discount) * not_terminated)};
}

void OffPolicyLearner::update(const TandemUpdateArgs& args) {
  const Batch all = prepare(sdk::upgrade(args.experience));
  int64_t& steps = *steps_.data_ptr<int64_t>();
  for (int64_t i = 0; i < all.action.size(0); ++i, ++steps) {
    stop_if_asked(args);
    sdk::Random random(key_for("noise windows"), peers_.rank(), steps);
    Batch batch = all;
    for (Tensor* column : batch.columns()) {
      *column = column->defined() ? (*column)[i] : noise_->like(all.action[i], random);
    }
    const bool with_actor = steps % settings_.actor_period == 0;
    // Only the last step's report is kept, but a device's graph serves every step.
    reports_target_ = !device_.is_cpu() || i + 1 == all.action.size(0);
    graphs_.run(with_actor ? 1 : 0, batch.columns(), [&] { step(batch, with_actor); });
  }
  peers_.average(batch_statistics());
  require_finite_weights();
  std::copy_n(to_vector(metrics_).begin(), plan_.metrics.count, args.metrics);
}

Tensor OffPolicyLearner::critic_target(const Tensor& probs, const Batch& batch,
                                       const Tensor& bonus) {
  Tensor target = support_->project(
      settings_.clipped_double_q ? support_->min_by_mean(probs) : probs,
      bonus.defined() ? at::addcmul(batch.reward, batch.discount, bonus) : batch.reward,
      batch.discount);
  if (!reports_target_) return target;
  const Tensor overall = target.flatten(0, -2).mean(0);
  report(kValue, support_->mean(overall));
  report(kEdgeMass, overall[0] + overall[-1]);
  return target;
}

Tensor OffPolicyLearner::rate_for(const Adam& optimizer) const {
  if (settings_.final_rate_share == 1) return constant_rate_;
  return cosine_schedule(optimizer.steps(), settings_.learning_rate,
                         settings_.learning_rate * settings_.final_rate_share,
                         settings_.decay_updates);
}

void OffPolicyLearner::step_critics(const Tensor& loss, Adam& optimizer) {
  peers_.average({optimizer.gradient()});
  const Tensor rate = rate_for(optimizer);
  optimizer.step(rate, settings_.max_gradient_norm);
  report(kCriticLoss, loss);
  report(kRate, rate);
}

void OffPolicyLearner::step_actor(const Tensor& loss, Adam& optimizer) {
  back_propagate(loss);
  peers_.average({optimizer.gradient()});
  optimizer.step(rate_for(optimizer) * settings_.actor_rate_share, settings_.max_gradient_norm);
  report(kActorLoss, loss);
}

Tensor OffPolicyLearner::soft_actor_loss(const Tensor& values, const Tensor& log_prob,
                                         const Temperature& temperature) const {
  const Tensor value = combine_critics(values, settings_.clipped_double_q);
  return (temperature.value() * log_prob - value).mean();
}

void OffPolicyLearner::step_temperature(Temperature& temperature, const Tensor& log_prob) {
  report(kEntropy, -log_prob.detach().mean());
  temperature.step(metrics_[kEntropy], rate_for(temperature.optimizer()), peers_);
  report(kTemperature, temperature.value().squeeze());
}

NamedTensors OffPolicyLearner::list(TandemPart part) const {
  NamedTensors tensors;
  list_networks(part, tensors);
  actor_normalizer_->list("actor", tensors);
  if (part == TANDEM_PART_POLICY) return tensors;
  critic_normalizer_->list("critic", tensors);
  if (reward_scale_) reward_scale_->list(part, tensors);
  if (part == TANDEM_PART_ALL) tensors.emplace_back("steps", steps_);
  return tensors;
}

void OffPolicyLearner::export_onnx(const TandemOnnxBuilder& builder) const {
  frozen_actor().write_onnx(builder, settings_.action_scale);
}

}  // namespace tandem::algos
