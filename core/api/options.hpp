// What the functions of the C API share.
#pragma once

#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"
#include "host/error.hpp"
#include "tandem/tandem.h"

namespace tandem::api {

Request request_from(const TandemOptions* options);

// Checks the host's own keys. There is one environment unless they ask for more.
EnvOptions env_options(RunConfig& config);

template <class Pointee>
Pointee* required(Pointee* pointer, const char* name) {
  if (pointer == nullptr) throw bad_input("`{}` is NULL", name);
  return pointer;
}

}  // namespace tandem::api
