#include "cpu/fused_passes.hpp"

#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include <bit>

#include "cpu/cpu_work.hpp"

namespace tandem::algos {
namespace {

using RowBlock = FusedNetwork::Block;

// Calls `work(network, chunk, its rows, their count, their first among all M B)`, then `finish`.
template <class Work, class Finish>
void run_chunks(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                bool of_parameters, bool of_rows, Work work, Finish finish) {
  RowChunks chunks(rows.size(-2), members.size());
  if (!members[0]->has_independent_rows()) chunks.count = 1;
  const auto prepare = [&](size_t member) {
    members[member]->prepare(floats(flat), {of_parameters ? chunks.count : 0, of_rows});
  };
  const auto run = [&](size_t task) {
    const size_t member = task / chunks.count;
    const size_t chunk = task % chunks.count;
    const size_t first = member * chunks.rows + chunks.first(chunk);
    work(*members[member], chunk,
         floats(rows) + (rows.dim() == 3 ? first : chunks.first(chunk)) * rows.size(-1),
         chunks.size(chunk), first);
  };
  if (chunks.count == 1) {  // the threads meet once, and a member stays in one core's cache
    parallel_for(members.size(), [&](size_t member) {
      prepare(member);
      run(member);
      finish(member);
    });
    return;
  }
  parallel_for(members.size(), prepare);
  parallel_for(members.size() * chunks.count, run);
  if (of_parameters) parallel_for(members.size(), finish);
}

auto shifted(const FusedNetwork::Visit& visit, size_t first) {
  return [&visit, first](RowBlock block) {
    block.first += first;
    visit(block);
  };
}

FusedNetwork::Visit copy_to(const Tensor& rows) {
  return [&rows](const RowBlock& block) {
    const size_t width = rows.size(-1);
    float* to = floats(rows) + block.first * width;
    for (size_t i = 0; i < block.count; ++i)
      std::copy_n(block.values + i * block.stride, width, to + i * width);
  };
}

struct FusedOperation : torch::autograd::Function<FusedOperation> {
  using Context = torch::autograd::AutogradContext;
  struct Saved : torch::CustomClassHolder {
    explicit Saved(FusedMembers all) : members(std::move(all)) {}
    FusedMembers members;
  };

  static Tensor forward(Context* context, const Tensor& flat, const Tensor& rows,
                        const c10::intrusive_ptr<Saved>& saved, int64_t outputs) {
    context->save_for_backward({flat, rows});
    context->saved_data["members"] = c10::IValue::make_capsule(saved);
    return fused_outputs(saved->members, flat, rows, outputs);
  }

  static std::vector<Tensor> backward(Context* context, const std::vector<Tensor>& gradients) {
    const std::vector<Tensor> inputs = context->get_saved_variables();
    const Tensor& rows = inputs[1];
    const auto saved =
        c10::static_intrusive_pointer_cast<Saved>(context->saved_data["members"].toCapsule());
    const Tensor d_outputs = gradients[0].contiguous();
    const Tensor d_flat = context->needs_input_grad(0) ? at::zeros_like(inputs[0]) : Tensor();
    const Tensor d_rows = context->needs_input_grad(1)
                              ? at::empty({d_outputs.size(0), rows.size(-2), rows.size(-1)})
                              : Tensor();
    const auto loss = [&, width = d_outputs.size(-1)](const RowBlock& block) {
      const float* from = floats(d_outputs) + block.first * width;
      for (size_t i = 0; i < block.count; ++i)
        std::copy_n(from + i * width, width, block.values + i * block.stride);
    };
    fused_gradients(saved->members, inputs[0], rows, std::ref(loss), d_flat, d_rows);
    return {d_flat, d_rows.defined() && rows.dim() == 2 ? d_rows.sum(0) : d_rows, {}, {}};
  }
};

}  // namespace

RowChunks::RowChunks(size_t rows, size_t networks) : rows(rows) {
  constexpr size_t kMinRows = 128;
  constexpr size_t kMaxTasks = 16;
  count = std::bit_floor(std::max<size_t>(std::min(rows / kMinRows, kMaxTasks) / networks, 1));
}

void visit_outputs(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                   const FusedNetwork::Visit& read) {
  run_chunks(
      members, flat, rows, false, false,
      [&](FusedNetwork& network, size_t /*chunk*/, const float* own, size_t count, size_t first) {
        network.forward(own, count, shifted(read, first));
      },
      [](size_t /*member*/) {});
}

Tensor fused_outputs(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                     int64_t outputs) {
  Tensor all = at::empty({std::ssize(members), rows.size(-2), outputs});
  visit_outputs(members, flat, rows, copy_to(all));
  return all;
}

void fused_gradients(const FusedMembers& members, const Tensor& flat, const Tensor& rows,
                     const FusedNetwork::Visit& loss, const Tensor& d_flat, const Tensor& d_rows) {
  const FusedNetwork::Visit read = copy_to(d_rows);
  run_chunks(
      members, flat, rows, d_flat.defined(), d_rows.defined(),
      [&](FusedNetwork& network, size_t chunk, const float* own, size_t count, size_t first) {
        network.backward(chunk, own, count, shifted(loss, first), shifted(read, first));
      },
      [&](size_t member) {
        if (d_flat.defined()) members[member]->take_gradient(floats(d_flat));
      });
}

bool can_fuse(const Tensor& rows) {
  return is_cpu_float(rows) &&
         c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::AutocastCPU);
}

Tensor fused_operation(FusedMembers members, const Tensor& flat, const Tensor& rows,
                       int64_t outputs) {
  return FusedOperation::apply(flat.contiguous(), rows.contiguous(),
                               c10::make_intrusive<FusedOperation::Saved>(std::move(members)),
                               outputs);
}

}  // namespace tandem::algos
