// Cutting a rollout into minibatches: of single steps, or for a recurrent actor of whole sequences.
// T steps, N environments, B rows, A actions. A step's index is t N + n.
#pragma once

#include <functional>
#include <map>

#include "common/tensors.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

// A batch of transitions, none diverged. Observations are normalised.
struct Rows {
  Tensor observation, critic_observation;             // [B, width]
  Tensor action, old_mean;                            // [B, A]
  Tensor old_log_prob, old_value, advantage, target;  // [B]
  Tensor mirrored_observation{}, mirrored_critic_observation{}, mirrored_action{};
  std::map<std::string, Tensor> named{};  // [B, ...], for extensions

  // The tensors that are defined.
  std::vector<Tensor*> columns();
  Rows map(const std::function<Tensor(const Tensor&)>& change) const;
};

// All T steps of S sequences, through which a recurrent actor runs. With mirror images, they are
// the second half of the sequences.
struct Sequences {
  Tensor observation;     // [T, S, width], normalised
  Tensor initial_hidden;  // [S, hidden_width]
  Tensor continues;       // [T, S]: 0 where the step ended its episode, otherwise 1
  Tensor loss_steps;      // indices of the minibatch's rows, then of their mirror images
};

struct Minibatch {
  Rows rows;
  Sequences sequences{};  // undefined for a feed-forward actor

  // The tensors that are defined.
  std::vector<Tensor*> tensors();
};

// A Fisher-Yates shuffle of a vector of indices on the CPU.
Tensor shuffled(const Tensor& indices, sdk::Random random);

// Splits into `count` consecutive views, without copying.
std::vector<Minibatch> split_rows(const Rows& rows, int count);

// Which environments and steps each minibatch of a recurrent actor has.
class SequenceSplit {
 public:
  // `end` is [T, N], and `envs` is an order of the environments. Both are on the CPU.
  SequenceSplit(const Tensor& end, const Tensor& envs, int count);

  // The steps that did not diverge, minibatch by minibatch, on the CPU.
  Tensor steps() const;
  // `rows` are in the order of `steps()`. `all` holds every environment, then any mirror images;
  // its `loss_steps` is unused.
  std::vector<Minibatch> split(const Rows& rows, const Sequences& all) const;

 private:
  struct Part {
    Tensor envs;
    Tensor valid;  // indices into its own [T, envs] steps
  };

  int64_t envs_;
  std::vector<Part> parts_;
};

// The error for a minibatch that divergence has left without rows.
sdk::Error too_few_steps();

}  // namespace tandem::algos
