// The actor "onnx".
#include "adapter.hpp"

struct TandemActor {
  std::shared_ptr<pybind11::object> python;
  int observation_width, action_width;
};

namespace tandem::python {
namespace {

TandemStatus open_actor(const TandemActorArgs* args, TandemActor** actor, TandemError* error) {
  return sdk::guard(error, [&] {
    start_interpreter();
    with_gil([&] {
      *actor = new TandemActor{
          share(adapter("actor").attr("Actor")(py::bytes(args->file), args->envs,
                                               args->observation_width, args->action_width)),
          args->observation_width, args->action_width};
    });
  });
}

TandemStatus act(TandemActor* actor, TandemRange range, const float* observation,
                 const int32_t* episode_step, float* action, TandemError* error) {
  return sdk::guard(error, [&] {
    with_gil([&] {
      (*actor->python)(range.first, rows_of(observation, range, actor->observation_width),
                       rows_of(episode_step, range, 1),
                       rows_of(action, range, actor->action_width));
    });
  });
}

}  // namespace

const TandemActorApi kActorApi{sizeof(kActorApi), open_actor,
                               [](TandemActor* actor) { delete actor; }, act};

}  // namespace tandem::python
