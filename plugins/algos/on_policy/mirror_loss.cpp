// `algorithm.mirror_weight`: the mirror loss of Yu et al. (arXiv 1801.08093),
// mean((policy(mirror(s)) - mirror(policy(s)))^2), with no gradient through the second term.
#include <ATen/TensorOperators.h>

#include "on_policy/extension.hpp"

namespace tandem::algos {
namespace {

class MirrorLoss : public Extension {
 public:
  explicit MirrorLoss(double weight) : weight_(weight) {}

  static std::unique_ptr<Extension> make(const PresetSettings& settings) {
    const double weight = settings.number("mirror_weight", 0, sdk::kNotNegative);
    if (weight == 0) return nullptr;
    settings.mirrors("mirror_weight");
    return std::make_unique<MirrorLoss>(weight);
  }

  Needs needs() const override { return {.mirror_images = true}; }
  void start(const Context& context) override { mirror_action_ = &context.mirrors.action; }

  Loss loss(const Rows& /*rows*/, const ActorOutputs& actor) override {
    const Tensor asymmetry = actor.mirrored_mean - (*mirror_action_)(actor.mean.detach());
    return {weight_ * asymmetry.square().mean()};
  }

 private:
  const double weight_;
  const SignedPermutation* mirror_action_ = nullptr;
};

const ExtensionType kMirrorLoss("mirror_loss", MirrorLoss::make);

}  // namespace
}  // namespace tandem::algos
