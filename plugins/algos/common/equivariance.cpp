#include "common/equivariance.hpp"

namespace tandem::algos {

bool read_equivariant(const PresetSettings& settings, bool is_allowed, const Network& actor,
                      const Network& critic) {
  const bool is_possible =
      is_allowed && actor.has_parameter_mirror() && critic.has_parameter_mirror();
  const bool is_wanted = settings.flag("equivariant", settings.pick(false, is_possible));
  if (is_wanted && !is_possible) {
    settings.warn("equivariant",
                  "has no effect: it needs algorithm.symmetry, plain MLPs with no memory and under "
                  "a billion parameters, and no "
                  "mirror_weight");
  }
  return is_wanted && is_possible;
}

void append_unsigned(sdk::Mirror& mirror, const sdk::Mirror& other) {
  const auto first = static_cast<int32_t>(mirror.source.size());
  for (const int32_t source : other.source) {
    mirror.source.push_back(first + source);
    mirror.sign.push_back(1);
  }
}

Equivariance::Equivariance(const ParameterMirrors& mirrors, Adam& actor, Adam& critic)
    : networks_{{{{mirrors.actor, actor.parameters().device()}, &actor},
                 {{mirrors.critic, critic.parameters().device()}, &critic}}} {
  for (const auto& [mirror, optimizer] : networks_) {
    if (!mirror.empty()) mirror.tie(optimizer->parameters().detach());
  }
  check();
}

void Equivariance::check() {
  holds_ = std::all_of(networks_.begin(), networks_.end(), [](const auto& network) {
    const Tensor flat = network.second->parameters().detach();
    return !network.first.empty() && network.first(flat).equal(flat);
  });
  for (const auto& [mirror, optimizer] : networks_)
    optimizer->keep_symmetric(holds_ ? &mirror : nullptr);
}

void Equivariance::check(const TandemWarmStartArgs& args) {
  const bool held = holds_;
  check();
  if (held && !holds_) {
    args.note(args.context,
              "Those networks are not equivariant, so symmetry adds mirrored rows instead.");
  }
}

}  // namespace tandem::algos
