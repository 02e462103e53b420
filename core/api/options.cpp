#include "api/options.hpp"

#include "experiment/session.hpp"

const char* tandem_version() { return TANDEM_VERSION; }

namespace tandem::api {

Request request_from(const TandemOptions* options) {
  forget_warnings();  // each object or run gets its own
  Request request;
  if (options == nullptr) return request;
  const TandemOptions given = sdk::upgrade(options);
  if (given.manifest != nullptr) request.manifest = given.manifest;
  for (size_t i = 0; i < given.setting_count; ++i) {
    request.assign(required(required(given.settings, "settings")[i], "settings[i]"), "settings");
  }
  return request;
}

EnvOptions env_options(RunConfig& config) {
  const RunSettings settings(config.root());
  return {.envs = std::max(settings.envs, 1), .threads = settings.threads, .seed = settings.seed};
}

}  // namespace tandem::api
