// A network that runs on some of a row's columns, and whose outputs join others of them.
#pragma once

#include "nn/network.hpp"

namespace tandem::algos {

// Columns of a row, in a new order. Each block is `frames` runs of its `width`, one after another.
// The result has the first frame of every block, then the second of every block, and so on.
struct Columns {
  struct Block {
    int first, width;
  };

  // The newest `frames` of each of the group's terms, or all that it has, in the group's order.
  static Columns newest(const TandemObservationGroup& group, int frames);

  int size() const;
  std::vector<int64_t> indices() const;
  // Of rows [B, width]. It uses only views and one copy, so it is capturable.
  Tensor of(const Tensor& rows) const;

  std::vector<Block> blocks;
  int frames = 1;
};

enum class Squash { kNone, kTanh };

struct Encoding {
  NetworkPtr encoder;
  Columns encoded, kept;
  Squash squash = Squash::kNone;
  int unit_from = -1;     // the encoder's outputs from this one on are scaled to unit length
  bool detached = false;  // no gradient reaches the encoder through this network
};

// [kept columns, encoder(encoded columns)], for rows of `inputs`. Its parameters are the encoder's.
NetworkPtr encode(int inputs, Encoding encoding);

// x / |x| along the last axis.
Tensor unit_length(const Tensor& x);

}  // namespace tandem::algos
