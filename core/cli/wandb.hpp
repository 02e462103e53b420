// Mirroring a run's metrics to Weights & Biases, through its Python client in another process.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "tandem/sdk/process.hpp"

namespace tandem::cli {

class WandbMirror {
 public:
  // Refuses at once if the client is missing or not logged in.
  static void check();

  WandbMirror(const std::string& project, const fs::path& run);
  WandbMirror(const WandbMirror&) = delete;
  WandbMirror& operator=(const WandbMirror&) = delete;
  // Waits until all is logged. A failure is only a warning.
  ~WandbMirror();

 private:
  sdk::Process process_;
};

}  // namespace tandem::cli
