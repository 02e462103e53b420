// Runs the members of a fused network on the rows of tensors, on all threads. M members, B rows.
#pragma once

#include "common/tensors.hpp"
#include "cpu/fused_network.hpp"

namespace tandem::algos {

// Cuts rows into chunks, for each of `networks` that run at once. The split does not depend on the
// threads, and so neither do sums.
struct RowChunks {
  RowChunks(size_t rows, size_t networks);
  size_t first(size_t chunk) const { return rows * chunk / count; }
  size_t size(size_t chunk) const { return first(chunk + 1) - first(chunk); }

  size_t rows, count;
};

// `rows` is [B, inputs] or [M, B, inputs]. A block's `first` counts through all M B rows.
void visit_outputs(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                   const FusedNetwork::Visit& read);
// [M, B, outputs]
Tensor fused_outputs(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                     int64_t outputs);
// Writes whichever is defined of `d_flat` and `d_rows` [M, B, inputs].
void fused_gradients(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                     const FusedNetwork::Visit& loss, const Tensor& d_flat, const Tensor& d_rows);

// Whether `rows` is float32 on the CPU, with autocast off.
bool can_fuse(const Tensor& rows);
// The outputs as one differentiable operation. An MLP's backward pass repeats its forward pass,
// and stores no activations.
Tensor fused_operation(FusedMembers members, const Tensor& flat, const Tensor& rows,
                       int64_t outputs);

}  // namespace tandem::algos
