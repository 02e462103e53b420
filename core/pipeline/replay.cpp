#include "pipeline/replay.hpp"

#include <algorithm>
#include <cstring>

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr int kMaxSampleAttempts = 1000;

bool stored_scalars(const ColumnSpec& column) {
  return column.is_scalar() && rollout_columns(column);
}

void copy_on_host(const DLTensor& from, const DLTensor& to) {
  std::memcpy(sdk::elements(to), sdk::elements(from), sdk::byte_size(from));
}

void gather_on_host(const Buffer& from, const int64_t* indices, int64_t count, const Buffer& to) {
  const size_t bytes = from.row_bytes();
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(sdk::elements(to.tensor()) + i * bytes,
                sdk::elements(from.tensor()) + indices[i] * bytes, bytes);
  }
}

}  // namespace

Replay::Replay(const Device& device, const Schema& schema, const ReplayShape& shape)
    : device_(device),
      schema_(schema),
      shape_(shape),
      vectors_(device, shape.on_device ? TANDEM_MEMORY_DEVICE : TANDEM_MEMORY_HOST, schema,
               vector_columns, shape.stored_rows()),
      scalars_(device, TANDEM_MEMORY_HOST, schema, stored_scalars, shape.stored_rows()) {}

int64_t Replay::live_rows() const {
  int64_t rows = 0;
  for (const RowSpan& span : live_) rows += span.size();
  return rows;
}

void Replay::mark_live(RowSpan rows) {
  if (live_.empty() || live_.back().end != rows.first) live_.push_back(rows);
  live_.back().end = rows.end;
  const int64_t oldest = rows.end - shape_.capacity;
  while (live_.front().end <= oldest) live_.pop_front();
  live_.front().first = std::max(live_.front().first, oldest);
}

void Replay::append(int64_t first, const Columns& rollout, TandemStream* stream) {
  const int64_t rows = shape_.rollout_rows();
  for (const int index : rollout.indices()) {
    const sdk::TensorView to = column(index).rows(ring_index(first), rows);
    if (shape_.on_device && !rollout.spec(index).is_scalar()) {
      device_.copy(stream, rollout[index].tensor(), *to);
    } else {
      copy_on_host(rollout[index].tensor(), *to);
    }
  }
  mark_live({first, first + rows});
}

RowSpan Replay::sample_row(sdk::Random& random, int64_t live) const {
  const uint8_t* ends = scalars_.data<uint8_t>(Quantity::kEnd);
  for (int attempt = 0; attempt < kMaxSampleAttempts; ++attempt) {
    int64_t offset = random.below(live);
    auto span = live_.begin();
    for (; offset >= span->size(); ++span) offset -= span->size();
    const int64_t row = span->first + offset;
    if (ends[ring_index(row)] != TANDEM_END_DIVERGED) return {row, span->end};
  }
  throw failure("nearly every step in replay diverged; the warning about divergence says why");
}

void Replay::sample(sdk::Random random, int64_t rows, int return_steps, double gamma,
                    const BatchBuffers& batch, TandemStream* stream) const {
  const float* rewards = scalars_.data(Quantity::kReward);
  const uint8_t* ends = scalars_.data<uint8_t>(Quantity::kEnd);
  auto* sources = sdk::elements<int64_t>(batch.sources.tensor());
  float* returns = batch.on_host.data(Quantity::kReward);
  float* discounts = batch.on_host.data(Quantity::kDiscount);
  const int64_t live = live_rows();
  for (int64_t i = 0; i < rows; ++i) {
    const auto [first, limit] = sample_row(random, live);
    int64_t last = first;
    double reward = rewards[ring_index(first)];
    double discount = gamma;
    for (int step = 1; step < return_steps && ends[ring_index(last)] == TANDEM_END_NONE; ++step) {
      const int64_t next = last + shape_.envs;
      if (next >= limit || ends[ring_index(next)] == TANDEM_END_DIVERGED) break;
      last = next;
      reward += discount * rewards[ring_index(last)];
      discount *= gamma;
    }
    sources[i] = ring_index(first);
    sources[rows + i] = ring_index(last);
    returns[i] = static_cast<float>(reward);
    discounts[i] = static_cast<float>(discount);
  }
  gather(rows, batch, stream);
}

int64_t Replay::stage(int64_t rollouts, const BatchBuffers& batch, TandemStream* stream) const {
  const int64_t count = std::min(rollouts, live_.back().size() / shape_.rollout_rows());
  const int64_t rows = count * shape_.rollout_rows();
  auto* sources = sdk::elements<int64_t>(batch.sources.tensor());
  int64_t* next = sources;
  for (int64_t step = 0; step < shape_.steps; ++step) {
    for (int64_t age = count; age > 0; --age) {
      const int64_t first = live_.back().end - age * shape_.rollout_rows() + step * shape_.envs;
      for (int64_t env = 0; env < shape_.envs; ++env) *next++ = ring_index(first) + env;
    }
  }
  std::copy_n(sources, rows, sources + rows);
  gather_on_host(scalars_[Quantity::kReward], sources, rows, batch.on_host[Quantity::kReward]);
  gather(rows, batch, stream);
  return count;
}

void Replay::gather(int64_t rows, const BatchBuffers& batch, TandemStream* stream) const {
  const auto* sources = sdk::elements<int64_t>(batch.sources.tensor());
  gather_on_host(scalars_[Quantity::kEnd], sources + rows, rows, batch.on_host[Quantity::kEnd]);
  if (shape_.on_device) {
    device_.copy(stream, batch.sources.tensor(), batch.sources_on_device->tensor());
  }
  for (const int index : vectors_.indices()) {
    const int64_t offset = vectors_.spec(index).quantity == Quantity::kNextObservation ? rows : 0;
    if (shape_.on_device) {
      sdk::call(device_.api().gather, stream, &vectors_[index].tensor(),
                batch.sources_on_device->rows(offset, rows).get(),
                (*batch.on_device)[index].rows(0, rows).get());
    } else {
      gather_on_host(vectors_[index], sources + offset, rows, batch.on_host[index]);
    }
  }
  if (batch.on_device) batch.on_host.copy_to(*batch.on_device, rows, stream);
}

void Replay::transfer(RowSpan rows, const Columns& staging, bool into_replay) const {
  for (int64_t row = rows.first; row < rows.end;) {
    const int64_t count = std::min(rows.end - row, shape_.stored_rows() - ring_index(row));
    for (const int index : staging.indices()) {
      const sdk::TensorView here = column(index).rows(ring_index(row), count);
      const sdk::TensorView there = staging[index].rows(row - rows.first, count);
      device_.copy(device_.stream(), into_replay ? *there : *here, into_replay ? *here : *there);
    }
    row += count;
  }
  device_.synchronize();
}

Archive Replay::save(RowSpan rows) const {
  const Columns staging(device_, TANDEM_MEMORY_HOST, schema_, rollout_columns, rows.size());
  transfer(rows, staging, false);
  Archive archive;
  for (const int index : staging.indices()) {
    archive.put(staging.spec(index).name, staging[index].tensor());
  }
  return archive;
}

void Replay::load(RowSpan rows, const Archive& archive) {
  const Columns staging(device_, TANDEM_MEMORY_HOST, schema_, rollout_columns, rows.size());
  for (const int index : staging.indices()) {
    archive.get(staging.spec(index).name, staging[index].tensor());
  }
  transfer(rows, staging, true);
  mark_live(rows);
}

}  // namespace tandem
