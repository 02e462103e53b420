// All-reduce between the simulated GPUs of two processes, through a shared memory-mapped file.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <span>

#include "backend.hpp"
#include "machine.hpp"

namespace tandem::test {

class Team : public TandemTeam {
 public:
  static void make_key(TandemTeamKey& key) {
    if (env_variable("FAULT") == "no_team") throw accel::unavailable("the link is down");
    (std::filesystem::temp_directory_path() / "team-XXXXXX")
        .string()
        .copy(key.bytes, sizeof(key.bytes) - 1);
    ::close(::mkstemp(key.bytes));
    std::filesystem::resize_file(key.bytes, sizeof(SharedMemory));
  }

  static std::unique_ptr<TandemTeam> join(const TandemTeamKey& key, int rank, int ranks) {
    return std::make_unique<Team>(key, rank, ranks);
  }

  Team(const TandemTeamKey& key, int rank, int ranks) : rank_(rank), ranks_(ranks) {
    TORCH_CHECK(ranks <= kMaxRanks);
    const int file = ::open(key.bytes, O_RDWR);
    shared_ = static_cast<SharedMemory*>(
        ::mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    ::close(file);
    barrier();
    ::unlink(key.bytes);
  }

  void sum(const at::Tensor& floats) override {
    TORCH_CHECK(floats.numel() <= kMaxFloats);
    submit([this, memory = host_view(floats)] {
      const std::span values(memory.data_ptr<float>(), memory.numel());
      std::copy(values.begin(), values.end(), shared_->values[rank_].begin());
      barrier();
      for (size_t i = 0; ranks_ > 1 && i < values.size(); ++i)
        values[i] += shared_->values[1 - rank_][i];
      barrier();
    });
  }

 private:
  static constexpr int kMaxRanks = 2;
  static constexpr int kMaxFloats = 1 << 20;
  struct SharedMemory {
    std::array<std::atomic<int64_t>, kMaxRanks> arrivals;
    std::array<std::array<float, kMaxFloats>, kMaxRanks> values;
  };

  void barrier() const {
    const int64_t count = ++shared_->arrivals[rank_];
    while (ranks_ > 1 && shared_->arrivals[1 - rank_] < count) std::this_thread::yield();
  }

  int rank_, ranks_;
  SharedMemory* shared_;
};

}  // namespace tandem::test
