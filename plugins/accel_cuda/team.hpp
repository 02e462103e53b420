// All-reduce between NVIDIA GPUs, with NCCL.
#pragma once

#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include <cstring>

#include "backend.hpp"

namespace tandem::accel {

class NcclTeam : public TandemTeam {
 public:
  static void make_key(TandemTeamKey& key) {
    ncclUniqueId id{};
    static_assert(sizeof(id) <= sizeof(key.bytes));
    check(ncclGetUniqueId(&id), TANDEM_UNSUPPORTED);
    std::memcpy(key.bytes, &id, sizeof(id));
  }

  static std::unique_ptr<TandemTeam> join(const TandemTeamKey& key, int rank, int ranks) {
    return std::make_unique<NcclTeam>(key, rank, ranks);
  }

  NcclTeam(const TandemTeamKey& key, int rank, int ranks) {
    ncclUniqueId id{};
    std::memcpy(&id, key.bytes, sizeof(id));
    // This fails if, for example, two ranks share a GPU.
    check(ncclCommInitRank(&communicator_, ranks, id, rank), TANDEM_UNSUPPORTED);
  }
  NcclTeam(const NcclTeam&) = delete;
  NcclTeam& operator=(const NcclTeam&) = delete;
  ~NcclTeam() override { ncclCommDestroy(communicator_); }

  void sum(const at::Tensor& floats) override {
    check(ncclAllReduce(floats.data_ptr(), floats.data_ptr(), floats.numel(), ncclFloat32, ncclSum,
                        communicator_, c10::cuda::getCurrentCUDAStream().stream()),
          TANDEM_FAILED);
  }

 private:
  static void check(ncclResult_t result, TandemStatus status) {
    if (result == ncclSuccess) return;
    throw sdk::Error(status, std::string("NCCL: ") + ncclGetErrorString(result) + ". " +
                                 ncclGetLastError(nullptr));
  }

  ncclComm_t communicator_ = nullptr;
};

}  // namespace tandem::accel
