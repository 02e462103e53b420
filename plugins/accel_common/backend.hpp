// What an accelerator plugin supplies. The rest of this folder builds the C ABI from it, with
// LibTorch's device-generic calls.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Device.h>

#include <functional>
#include <memory>
#include <string>

#include "tandem/abi/accelerator.h"
#include "tandem/sdk/error.hpp"

struct TandemGraph {
  virtual ~TandemGraph() = default;
  // In the current stream.
  virtual void replay() = 0;
};

struct TandemTeam {
  virtual ~TandemTeam() = default;
  // An in-place all-reduce, in the current stream.
  virtual void sum(const at::Tensor& floats) = 0;
};

namespace tandem::accel {

struct Hardware {
  std::string name;
  uint64_t free_bytes = 0;
  bool has_tf32 = false, has_bfloat16 = false;
  bool has_fused_bfloat16 = false;  // a CPU with the dot product that the fused update uses
};

struct Backend {
  c10::DeviceType type;
  DLDeviceType dlpack_type;
  // Without streams there is one work queue, no pinned memory, and copies block.
  bool has_streams = true;
  bool needs_one_thread = false;

  // The number of devices. Throws `unavailable` if there are none.
  int (*count)();
  // Describes `device`, which is the current one.
  Hardware (*inspect)(c10::Device device);
  // Null unless some hardware has TF32.
  void (*allow_tf32)(bool allowed) = nullptr;
  // Null without graph support. Captures the work that `body` submits to the current stream.
  std::unique_ptr<TandemGraph> (*capture)(const std::function<void()>& body) = nullptr;
  // Both are null without a device-to-device all-reduce. `join_team` adds the current device.
  void (*make_team_key)(TandemTeamKey& key) = nullptr;
  std::unique_ptr<TandemTeam> (*join_team)(const TandemTeamKey& key, int rank, int ranks) = nullptr;
};

// Each plugin defines it.
const Backend& backend();

inline sdk::Error unavailable(const std::string& reason) { return {TANDEM_UNSUPPORTED, reason}; }

}  // namespace tandem::accel
