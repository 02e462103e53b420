// Helpers shared by the C API's functions.
#pragma once

#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"
#include "host/error.hpp"
#include "tandem/tandem.h"

namespace tandem::api {

Request request_from(const TandemOptions* options);

// Validates the host's top-level settings. `envs` defaults to 1.
EnvOptions env_options(RunConfig& config);

template <class Pointee>
Pointee* required(Pointee* pointer, const char* name) {
  if (pointer == nullptr) throw bad_input("`{}` is NULL", name);
  return pointer;
}

}  // namespace tandem::api
