#include "conformance/check.hpp"
#include "conformance/tool_checks.hpp"
#include "experiment/onnx.hpp"
#include "host/files.hpp"

namespace tandem::conformance {
namespace {

// The network action = (o0 + 2 o1, 3 o2 - o1), for three environments.
struct LinearActor {
  explicit LinearActor(const Provider& provider, int observations = 3, int actions = 2)
      : api(load_actor(provider)) {
    std::array<float, 6> weights{1, 0, 2, -1, 0, 3};
    const fs::path file = folder.path() / "policy.onnx";
    write_atomically(file, linear_onnx_model(*sdk::TensorView(weights.data(), {3, 2})));
    const TandemActorArgs args{sizeof(args), file.c_str(), 3, observations, actions};
    handle = create(api.close, api.open, &args);
  }

  TemporaryFolder folder;
  TandemActorApi api;
  Handle<TandemActor> handle{nullptr, nullptr};
};

void check_actions(const Provider& provider, const Section& settings) {
  settings.finish();
  const LinearActor actor(provider);
  const std::array<float, 9> observations{9, 9, 9, 1, 2, 3, -1, 0, 0.5};
  const std::array<int32_t, 3> episode_steps{};
  std::array<float, 6> actions{-7, -7};
  sdk::call(actor.api.act, actor.handle.get(), TandemRange{1, 2, 0}, observations.data(),
            episode_steps.data(), actions.data());
  expect(actions[0] == -7 && actions[1] == -7, "it wrote rows outside its range");
  expect(actions == std::array<float, 6>{-7, -7, 5, 7, -1, 1.5},
         "its actions are not the network's");
}

void check_widths(const Provider& provider, const Section& /*settings*/) {
  for (const auto& [observations, actions] : {std::pair{4, 2}, {3, 1}}) {
    TandemError error{};
    const TandemStatus status = sdk::guard(
        &error, [&, o = observations, a = actions] { const LinearActor actor(provider, o, a); });
    expect(status == TANDEM_BAD_INPUT, "it did not refuse a network of other widths as bad input");
  }
}

}  // namespace

std::vector<ToolCheck> actor_checks() {
  return {{"acting", check_actions}, {"refusing other widths", check_widths}};
}

}  // namespace tandem::conformance
