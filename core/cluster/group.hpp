// Collectives and point-to-point messages in a group of ranks, through the comm plugin.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tandem/abi/comm.h"

namespace tandem {

// Messages on one channel keep their order, and never wait behind another channel's.
enum class Channel { kWatchdog, kPolicies, kRollouts, kStorage };

struct Message {
  int from;
  std::string bytes;
};

// Copies refer to the same group. tandem/abi/comm.h says which calls are collective.
class Group {
 public:
  // This process alone, with no plugin. It sends and receives nothing.
  Group() = default;
  Group(const TandemCommApi& api, TandemGroup* handle);

  int rank() const { return info_.rank; }
  int ranks() const { return info_.ranks; }
  // The ranks that pass the same `part`.
  Group split(int part) const;

  void sum(const DLTensor& tensor) const;
  void sum(std::span<double> values) const;
  // Logical OR over all ranks.
  bool any(bool holds) const;
  // All-gather: each rank's value, indexed by rank.
  std::vector<double> gather(double value) const;
  // Returns rank 0's bytes on every rank.
  std::string broadcast(std::string bytes) const;
  void barrier() const { any(false); }

  void send(int to, Channel channel, std::string_view bytes) const;
  std::string receive(int from, Channel channel) const { return fetch(from, channel, true)->bytes; }
  // From any rank, without waiting.
  std::optional<Message> poll(Channel channel) const {
    return fetch(TANDEM_ANY_RANK, channel, false);
  }

 private:
  std::optional<Message> fetch(int from, Channel channel, bool wait) const;

  TandemCommApi api_{};
  TandemGroup* handle_ = nullptr;
  TandemGroupInfo info_{sizeof(TandemGroupInfo), 0, 1};
};

}  // namespace tandem
