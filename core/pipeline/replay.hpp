// The replay buffer. Rows are numbered from the start of the run, step by step, so the next step of
// row r is row r + envs.
//
// One thread appends and fills batches. Another may `save` rows meanwhile, if their transfer is
// complete and fewer than `spare` rows have been appended since they were among the live ones.
#pragma once

#include <deque>

#include "host/archive.hpp"
#include "pipeline/batch_buffers.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {

// Rows `first` to `end` - 1.
struct RowSpan {
  int64_t first, end;

  int64_t size() const { return end - first; }
};

struct ReplayShape {
  int64_t envs, steps;  // of a rollout
  int64_t capacity;     // the newest rows, which are live
  int64_t spare;
  bool on_device;

  int64_t rollout_rows() const { return envs * steps; }
  // Whole rollouts, so that an append never wraps.
  int64_t stored_rows() const {
    return (capacity + spare + rollout_rows() - 1) / rollout_rows() * rollout_rows();
  }
};

class Replay {
 public:
  Replay(const Device& device, const Schema& schema, const ReplayShape& shape);

  const ReplayShape& shape() const { return shape_; }
  double row_bytes() const { return schema_.row_bytes(); }
  int64_t live_rows() const;

  // Stores a rollout from host memory as rows `first` and on.
  void append(int64_t first, const Columns& rollout, TandemStream* stream);

  // Samples `rows` transitions uniformly, skipping diverged ones. Each gets the n-step return sum_k
  // gamma^k r_k and the discount gamma^n. n is `return_steps`, or less at the end of an episode or
  // of the buffer.
  void sample(sdk::Random random, int64_t rows, int return_steps, double gamma,
              const BatchBuffers& batch, TandemStream* stream) const;
  // Fills the batch with up to `rollouts` of the newest rollouts side by side. Returns how many.
  int64_t stage(int64_t rollouts, const BatchBuffers& batch, TandemStream* stream) const;

  // Both use the device's own stream. Load spans oldest first; missing spans are never sampled.
  Archive save(RowSpan rows) const;
  void load(RowSpan rows, const Archive& archive);

 private:
  int64_t ring_index(int64_t row) const { return row % shape_.stored_rows(); }
  const Buffer& column(int index) const {
    return schema_.columns()[index].is_scalar() ? scalars_[index] : vectors_[index];
  }
  void mark_live(RowSpan rows);
  // A row that did not diverge, and the end of its span.
  RowSpan sample_row(sdk::Random& random, int64_t live) const;
  void gather(int64_t rows, const BatchBuffers& batch, TandemStream* stream) const;
  void transfer(RowSpan rows, const Columns& staging, bool into_replay) const;

  const Device& device_;
  const Schema& schema_;
  const ReplayShape shape_;
  Columns vectors_;
  Columns scalars_;  // on the host, which computes n-step returns from them
  std::deque<RowSpan> live_;
};

}  // namespace tandem
