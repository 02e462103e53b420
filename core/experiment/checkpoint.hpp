// The checkpoint file. docs/runs.md gives its layout.
#pragma once

#include <filesystem>
#include <string_view>

#include "host/archive.hpp"

namespace tandem {

// A run's progress counters.
struct Progress {
  int64_t iteration = 0;
  int64_t env_steps = 0;
  double seconds = 0;
};

struct Checkpoint {
  Progress progress;
  Archive archive;
};

uint32_t crc32(std::string_view bytes);

std::string encode_checkpoint(const Checkpoint& checkpoint);
// Errors name `origin`, and say whether the bytes are damaged or of a newer format.
Checkpoint decode_checkpoint(std::string_view bytes, const std::string& origin);

}  // namespace tandem
