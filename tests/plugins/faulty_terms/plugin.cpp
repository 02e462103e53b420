// Rewards that each break the promise of terms.h that their name says.
#include <cstdlib>

#include "tandem/sdk/term.hpp"

namespace {

using namespace tandem::sdk;

template <void (*kBody)(const Env&)>
Term reward(const Setup& /*setup*/) {
  return {.width = 1, .run = for_each_env(kBody)};
}

void sound(const Env& env) { *env.output() = 1; }
void unwritten(const Env& /*env*/) {}
void too_wide(const Env& env) { env.output()[0] = env.output()[1] = 1; }
void moves_the_robot(const Env& env) { *env.output() = static_cast<float>(env.qvel()[0] += 1); }
void counts_calls(const Env& env) {
  thread_local float calls = 0;
  *env.output() = ++calls;
}
void crashes(const Env& /*env*/) { std::abort(); }

Term everyone(const Setup& /*setup*/) {
  return {.width = 1, .run = [](TandemTermCall call) {
            call.range = {0, call.range.first + call.range.count, 0};
            for_each_env(sound)(call);
          }};
}

TermMaker look_up(std::string_view /*kind*/, std::string_view name) {
  if (name == "unwritten") return reward<unwritten>;
  if (name == "too_wide") return reward<too_wide>;
  if (name == "everyone") return everyone;
  if (name == "moves_the_robot") return reward<moves_the_robot>;
  if (name == "counts_calls") return reward<counts_calls>;
  return name == "crashes" ? reward<crashes> : reward<sound>;
}

}  // namespace

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  static const TandemPlugin plugin{sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                                   find_term<look_up>};
  return &plugin;
}
