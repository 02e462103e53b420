// Simulated GPUs of several processes sum through a file that they all map, in their streams.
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
    if (variable("FAULT") == "no_team") throw accel::absent("the link is down");
    (std::filesystem::temp_directory_path() / "team-XXXXXX")
        .string()
        .copy(key.bytes, sizeof(key.bytes) - 1);
    ::close(::mkstemp(key.bytes));
    std::filesystem::resize_file(key.bytes, sizeof(Board));
  }

  static std::unique_ptr<TandemTeam> join(const TandemTeamKey& key, int rank, int ranks) {
    return std::make_unique<Team>(key, rank, ranks);
  }

  Team(const TandemTeamKey& key, int rank, int ranks) : rank_(rank), ranks_(ranks) {
    TORCH_CHECK(ranks <= kMostRanks);
    const int file = ::open(key.bytes, O_RDWR);
    board_ = static_cast<Board*>(
        ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    ::close(file);
    meet();
    ::unlink(key.bytes);
  }

  void sum(const at::Tensor& floats) override {
    TORCH_CHECK(floats.numel() <= kMostFloats);
    submit([this, memory = behind(floats)] {
      const std::span values(memory.data_ptr<float>(), memory.numel());
      std::copy(values.begin(), values.end(), board_->values[rank_].begin());
      meet();
      for (size_t i = 0; ranks_ > 1 && i < values.size(); ++i)
        values[i] += board_->values[1 - rank_][i];
      meet();
    });
  }

 private:
  static constexpr int kMostRanks = 2;
  static constexpr int kMostFloats = 1 << 20;
  struct Board {
    std::array<std::atomic<int64_t>, kMostRanks> arrivals;
    std::array<std::array<float, kMostFloats>, kMostRanks> values;
  };

  void meet() const {
    const int64_t count = ++board_->arrivals[rank_];
    while (ranks_ > 1 && board_->arrivals[1 - rank_] < count) std::this_thread::yield();
  }

  int rank_, ranks_;
  Board* board_;
};

}  // namespace tandem::test
