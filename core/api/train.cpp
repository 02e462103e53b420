// tandem_train
#include "api/options.hpp"
#include "experiment/training.hpp"

namespace tandem::api {
namespace {

Training set_up_run(const TandemTrainArgs& args, const Controls& controls) {
  const Request request = request_from(args.options);
  const fs::path run = required(args.run, "run");
  if (args.resume == 0) return {request, run, controls};
  if (request.manifest) throw bad_input("a resumed run has its own manifest; give no other");
  return {run, request.flags, controls};
}

void train(const TandemTrainArgs& args) {
  StopFlag stop = false;
  const StopFlag never = false;
  Training training = set_up_run(args, {stop, never});
  training.session().task.model.warn_of_fallback();
  const Ending ending = training.run([&](const Json& metrics) {
    if (args.report != nullptr && args.report(args.context, one_line(metrics).c_str()) != 0)
      stop = true;
  });
  if (ending == Ending::kStopped) throw Error(TANDEM_STOPPED, "stopped; the run is saved");
}

}  // namespace
}  // namespace tandem::api

TandemStatus tandem_train(const TandemTrainArgs* args, TandemError* error) {
  using namespace tandem;
  return sdk::guard(error, [&] { api::train(sdk::upgrade(api::required(args, "args"))); });
}
