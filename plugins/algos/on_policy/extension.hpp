// A method that adds to PPO and APPO: a reward, a loss, networks of its own. Each is one file, and
// docs/extending.md shows how to write one. T steps, N environments, B rows, A actions.
#pragma once

#include "common/adam.hpp"
#include "common/mirrors.hpp"
#include "common/normalizers.hpp"
#include "common/registry.hpp"
#include "on_policy/minibatches.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

class Extension {
 public:
  struct Needs {
    sdk::Texts groups{}, next_groups{};  // observations to store, and next observations
    sdk::Texts metrics{};                // the names of what `loss` reports
    bool mirror_images = false;          // the actor also runs on each row's mirror image
    bool reads_actor = true;  // false: `loss` gets empty ActorOutputs, and PPO's own can be fused
  };
  // The references stay valid.
  struct Context {
    at::Device device;
    sdk::Random random;
    const Mirrors& mirrors;
    const Peers& peers;
    const Normalizer& normalizer;  // the actor's
    int envs;
  };
  // The actor's mean actions [B, A] for a minibatch's rows, and for any mirrored rows.
  struct ActorOutputs {
    Tensor mean{}, mirrored_mean{};
    Tensor parameters{};  // the actor's, for a loss that trains a part of it
  };
  struct Loss {
    Tensor value{};                 // a scalar that is added to PPO's loss, or undefined
    std::vector<Tensor> metrics{};  // scalars, which are averaged over the update
  };

  virtual ~Extension() = default;

  virtual Needs needs() const = 0;
  // Allocates. It is called once, before any function below.
  virtual void start(const Context& context) = 0;
  // The rewards [T, N] from which advantages are computed. Leave `reward` itself unchanged.
  virtual Tensor add_reward(const TandemExperience& /*experience*/, const Tensor& reward) {
    return reward;
  }
  // Adds to `rows.named` what `loss` reads, for the steps whose indices t N + n are given.
  virtual void add_columns(const TandemExperience& /*experience*/, const Tensor& /*steps*/,
                           Rows& /*rows*/) {}
  // The loss on one minibatch. Must be capturable; see Graphs::run.
  virtual Loss loss(const Rows& rows, const ActorOutputs& actor) = 0;
  // The optimisers of its own parameters, all of which must get a gradient from `loss`. The learner
  // averages the gradients over ranks, and steps them.
  virtual std::vector<Adam*> optimizers() { return {}; }
  // Of those optimisers; 0 stands for the learner's own.
  virtual double learning_rate() const { return 0; }
  // What a checkpoint holds, apart from the policy.
  virtual void list(TandemPart /*part*/, NamedTensors& /*tensors*/) const {}
};

// A factory reads its settings, and gives null if they leave the extension off.
using ExtensionType = Registration<std::unique_ptr<Extension> (*)(const PresetSettings&)>;

}  // namespace tandem::algos
