#include "on_policy/fused_update.hpp"

#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <numbers>

#include "cpu/cpu_work.hpp"
#include "cpu/fused_passes.hpp"
#include "on_policy/gaussian_actor.hpp"

namespace tandem::algos {

std::unique_ptr<FusedUpdate> FusedUpdate::make(const OnPolicySettings& settings, const Model& actor,
                                               const Model& critic) {
  const auto reads_actor = [](const auto& extension) { return extension->needs().reads_actor; };
  if (!actor.parameters().is_cpu() || std::ranges::any_of(settings.extensions, reads_actor))
    return nullptr;
  auto update = std::make_unique<FusedUpdate>(settings, actor, critic);
  const bool is_fused = !update->parts_[0].network.empty() && !update->parts_[1].network.empty();
  return is_fused ? std::move(update) : nullptr;
}

FusedUpdate::FusedUpdate(const OnPolicySettings& settings, const Model& actor, const Model& critic)
    : settings_(settings),
      parts_{Part{actor, settings.actor->fuse(settings.rounds_products),
                  at::zeros_like(actor.parameters())},
             Part{critic, settings.critic->fuse(settings.rounds_products),
                  at::zeros_like(critic.parameters())}},
      inverse_sigma_(settings.actor->sizes().outputs),
      metrics_(at::zeros({5})) {}

// With z = (action - mean) / sigma: d log_prob / d mean = z / sigma, and d log_prob / d sigma =
// (z^2 - 1) / sigma. The surrogate's derivative by log_prob is -advantage ratio, or 0 where it
// clips.
void FusedUpdate::learn_actor(const Chunk& chunk, Sums& sums) {
  const Rows& rows = chunk.rows;
  const size_t actions = inverse_sigma_.size();
  const float* inverse_sigma = inverse_sigma_.data();
  const float* action = floats(chunk.is_image ? rows.mirrored_action : rows.action);
  const float* old_mean = floats(rows.old_mean);
  const float* old_log_prob = floats(rows.old_log_prob);
  const float* advantage = floats(rows.advantage);
  const auto clip = static_cast<float>(settings_.clip);
  const auto loss = [&](const FusedNetwork::Block& block) {
    for (size_t i = 0; i < block.count; ++i) {
      const size_t row = chunk.first + block.first + i;
      float* output = block.values + i * block.stride;
      float squares = 0;
      float shift = 0;
      for (size_t k = 0; k < actions; ++k) {
        const float moved = (old_mean[row * actions + k] - output[k]) * inverse_sigma[k];
        shift += moved * moved;
        output[k] = (action[row * actions + k] - output[k]) * inverse_sigma[k];
        squares += output[k] * output[k];
      }
      const float ratio = std::exp(log_prob_at_mean_ - squares / 2 - old_log_prob[row]);
      const float plain = -advantage[row] * ratio;
      const float clipped = -advantage[row] * std::clamp(ratio, 1 - clip, 1 + clip);
      const float d_log_prob = clipped > plain ? 0 : plain * chunk.weight;
      sums.loss += std::max(plain, clipped);
      sums.clipped += std::abs(ratio - 1) > clip ? 1 : 0;
      sums.mean_shift += chunk.is_image ? 0 : shift;
      for (size_t k = 0; k < actions; ++k) {
        sums.d_sigma[k] += d_log_prob * (output[k] * output[k] - 1);
        output[k] *= d_log_prob * inverse_sigma[k];
      }
    }
  };
  const Tensor& input = chunk.is_image ? rows.mirrored_observation : rows.observation;
  parts_[0].network[0]->backward(chunk.index, floats(input) + chunk.first * input.size(1),
                                 chunk.count, std::ref(loss), {});
}

void FusedUpdate::learn_critic(const Chunk& chunk, Sums& sums) {
  const float* old_value = floats(chunk.rows.old_value);
  const float* target = floats(chunk.rows.target);
  const auto clip = static_cast<float>(settings_.clip);
  const auto weight = static_cast<float>(2 * settings_.value_weight * chunk.weight);
  const auto loss = [&](const FusedNetwork::Block& block) {
    for (size_t i = 0; i < block.count; ++i) {
      const size_t row = chunk.first + block.first + i;
      float& value = block.values[i * block.stride];
      const float error = value - target[row];
      const float clipped =
          std::clamp(value, old_value[row] - clip, old_value[row] + clip) - target[row];
      sums.loss += std::max(error * error, clipped * clipped);
      value = clipped * clipped > error * error ? 0 : weight * error;
    }
  };
  const Tensor& input =
      chunk.is_image ? chunk.rows.mirrored_critic_observation : chunk.rows.critic_observation;
  parts_[1].network[0]->backward(chunk.index, floats(input) + chunk.first * input.size(1),
                                 chunk.count, std::ref(loss), {});
}

Tensor FusedUpdate::losses(const Rows& rows, const Tensor& old_sigma) {
  const auto count = static_cast<size_t>(rows.action.size(0));
  const size_t images = rows.mirrored_action.defined() ? 2 : 1;
  const RowChunks pieces(count, parts_.size());
  const size_t chunks = images * pieces.count;
  const auto all = static_cast<double>(images * count);
  const size_t actions = inverse_sigma_.size();
  const float* sigma = floats(parts_[0].model.parameters()) + settings_.actor->parameter_count();

  double kl = 0;
  log_prob_at_mean_ = 0;
  for (size_t k = 0; k < actions; ++k) {
    inverse_sigma_[k] = 1 / std::max(sigma[k], GaussianActor::kMinSigma);
    log_prob_at_mean_ += std::log(inverse_sigma_[k] / std::sqrt(2 * std::numbers::pi_v<float>));
    const double ratio = floats(old_sigma)[k] * inverse_sigma_[k];
    kl += (ratio * ratio - 1) / 2 - std::log(ratio);
  }
  sums_.resize(2 * chunks);
  parallel_for(2, [&](size_t part) {
    parts_[part].network[0]->prepare(floats(parts_[part].model.parameters()), {chunks});
  });
  parallel_for(2 * chunks, [&](size_t task) {
    Sums& sums = sums_[task];
    sums.loss = sums.clipped = sums.mean_shift = 0;
    sums.d_sigma.assign(actions, 0);
    const size_t index = task % chunks;
    const Chunk chunk{rows,
                      index,
                      pieces.first(index % pieces.count),
                      pieces.size(index % pieces.count),
                      index >= pieces.count,
                      static_cast<float>(1 / all)};
    task < chunks ? learn_actor(chunk, sums) : learn_critic(chunk, sums);
  });
  parallel_for(2, [&](size_t part) {
    parts_[part].network[0]->take_gradient(floats(parts_[part].gradient));
  });
  for (Part& part : parts_) part.model.parameters().mutable_grad() = part.gradient;

  const auto total = [&](size_t first, auto value) {
    double sum = 0;
    for (size_t task = first; task < first + chunks; ++task) sum += std::invoke(value, sums_[task]);
    return sum;
  };
  float* d_sigma = floats(parts_[0].gradient) + settings_.actor->parameter_count();
  for (size_t k = 0; k < actions; ++k) {
    const double sum = total(0, [&](const Sums& sums) { return sums.d_sigma[k]; });
    d_sigma[k] = sigma[k] < GaussianActor::kMinSigma
                     ? 0
                     : static_cast<float>((sum - settings_.entropy_weight) * inverse_sigma_[k]);
  }
  const std::array metrics{total(0, &Sums::loss) / all, total(chunks, &Sums::loss) / all,
                           static_cast<double>(actions) / 2 - log_prob_at_mean_,
                           kl + total(0, &Sums::mean_shift) / 2 / static_cast<double>(count),
                           total(0, &Sums::clipped) / all};
  std::copy(metrics.begin(), metrics.end(), floats(metrics_));
  return metrics_;
}

Tensor FusedUpdate::evaluate(const Model& model, const Tensor& flat, const Tensor& rows) {
  const bool is_actor = &model == &parts_[0].model;
  return fused_outputs(parts_[is_actor ? 0 : 1].network, flat, rows,
                       is_actor ? std::ssize(inverse_sigma_) : 1)
      .squeeze(0);
}

}  // namespace tandem::algos
