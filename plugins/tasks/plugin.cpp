// The C ABI over the built-in terms that need no MuJoCo.
#include <array>

#include "host.hpp"
#include "terms/terms.hpp"

namespace tandem::tasks {
namespace {

sdk::TermMaker look_up(std::string_view kind, std::string_view name) {
  static const std::array<MakersByKind, 10> groups{MakersByKind{{"action", actions()},
                                                                {"command", commands()},
                                                                {"curriculum", curricula()},
                                                                {"event", events()},
                                                                {"observation", observations()},
                                                                {"reward", rewards()},
                                                                {"termination", terminations()}},
                                                   feet_terms(),
                                                   formula_terms(),
                                                   gait_terms(),
                                                   hand_terms(),
                                                   joint_randomisation_terms(),
                                                   motion_terms(),
                                                   privileged_terms(),
                                                   randomisation_terms(),
                                                   terrain_terms()};
  for (const MakersByKind& kinds : groups) {
    if (kinds.contains(kind) && kinds.at(kind).contains(name)) return kinds.at(kind).at(name);
  }
  return nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           sdk::find_term<look_up>};

}  // namespace
}  // namespace tandem::tasks

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::tasks::attach_to_host(*host, error) ? &tandem::tasks::kPlugin : nullptr;
}
