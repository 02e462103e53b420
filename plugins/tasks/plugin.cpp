// The C ABI over the built-in terms.
#include "terms.hpp"

namespace tandem::tasks {
namespace {

sdk::TermMaker look_up(std::string_view kind, std::string_view name) {
  static const std::map<std::string_view, Makers> kinds{
      {"action", actions()},           {"command", commands()},
      {"curriculum", curricula()},     {"event", events()},
      {"observation", observations()}, {"reward", rewards()},
      {"termination", terminations()}};
  return kinds.contains(kind) && kinds.at(kind).contains(name) ? kinds.at(kind).at(name) : nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           sdk::find_term<look_up>};

}  // namespace
}  // namespace tandem::tasks

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::tasks::kPlugin;
}
