// The simulated GPU's operators. Each is queued, and then runs as LibTorch's CPU kernel.
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <ATen/ops/zeros_like.h>
#include <c10/util/strides.h>
#include <torch/library.h>

#include "machine.hpp"

namespace tandem::test {
namespace {

using at::Tensor;
using Stack = std::vector<c10::IValue>;

constexpr double kTransferMilliseconds = 0.2;

bool uses_tf32 = false;

Tensor make(at::IntArrayRef sizes, at::IntArrayRef strides, at::ScalarType type) {
  TORCH_CHECK(type != at::kDouble, "the simulated GPU has no float64");
  return at::detail::empty_strided_generic(
      sizes, strides, &allocator(), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), type);
}

Tensor make_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                    std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                    std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return make(sizes, strides, type.value_or(at::kFloat));
}

Tensor make_contiguous(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                       std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                       std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> /*format*/) {
  return make(sizes, c10::contiguous_strides(sizes), type.value_or(at::kFloat));
}

// LibTorch resizes only outputs, so the contents are not kept.
const Tensor& resize(const Tensor& tensor, at::IntArrayRef sizes,
                     std::optional<at::MemoryFormat> /*format*/) {
  if (tensor.sizes() == sizes) return tensor;
  c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
  impl.set_storage_keep_dtype(
      make(sizes, c10::contiguous_strides(sizes), tensor.scalar_type()).storage());
  impl.set_sizes_contiguous(sizes);
  impl.set_storage_offset(0);
  return tensor;
}

Tensor transfer(const Tensor& from, const Tensor& to, bool non_blocking) {
  static auto& copies = *new CopyWatch;
  const auto on_cpu = [](const Tensor& value) {
    return value.is_cpu() ? value.tensor_data() : host_view(value);
  };
  const Work work = [source = on_cpu(from), target = on_cpu(to)] { target.copy_(source); };
  if (!from.is_cpu() && !to.is_cpu()) {
    submit(work);
    return to;
  }
  require_no_capture("a copy to or from the host");
  const auto on_host = [](const Tensor& value) -> CopyWatch::Bytes {
    if (!value.is_cpu() || !value.is_contiguous()) return {};
    return {static_cast<const char*>(value.const_data_ptr()), value.nbytes()};
  };
  submit(copies.watch(on_host(from), on_host(to), work), non_blocking ? kTransferMilliseconds : 0);
  if (!non_blocking) drain(current_stream());
  return to;
}

// Replaces each device tensor among the arguments. CPU tensors must be scalars.
Stack replace_tensors(const c10::OperatorHandle& op, Stack arguments,
                      Tensor (*replacement)(const Tensor&)) {
  const auto replace = [&](const Tensor& tensor) {
    if (!tensor.defined() || tensor.unsafeGetTensorImpl()->is_wrapped_number()) return tensor;
    if (!tensor.is_cpu()) return replacement(tensor);
    TORCH_CHECK(tensor.dim() == 0, op.schema().name(), " got tensors on the CPU and on the GPU");
    return tensor.clone();
  };
  for (c10::IValue& argument : arguments) {
    if (argument.isTensor()) argument = replace(argument.toTensor());
    if (!argument.isTensorList()) continue;
    std::vector<Tensor> list = argument.toTensorVector();
    std::transform(list.begin(), list.end(), list.begin(), replace);
    argument = list;
  }
  return arguments;
}

Tensor zeros_on_cpu(const Tensor& tensor) { return at::zeros_like(host_view(tensor)); }

// For each result, the argument that it is written into, or else None.
Stack written_arguments(const c10::FunctionSchema& schema, const Stack& arguments) {
  Stack written(schema.returns().size());
  for (size_t result = 0; result < written.size(); ++result) {
    const c10::AliasInfo* alias = schema.returns()[result].alias_info();
    for (size_t i = 0; alias != nullptr && i < arguments.size(); ++i) {
      const c10::AliasInfo* other = schema.arguments()[i].alias_info();
      if (other != nullptr && *other == *alias) written[result] = arguments[i];
    }
    TORCH_CHECK(alias == nullptr || alias->isWrite(), "the simulated GPU lacks ", schema.name());
  }
  return written;
}

// Infers the results' shapes from a trial run on the CPU. It synchronises only if the shapes depend
// on the values.
void infer_result_shapes(const c10::OperatorHandle& op, const Stack& arguments, Stack& results) {
  const bool needs_values =
      op.hasTag(at::Tag::dynamic_output_shape) || op.hasTag(at::Tag::data_dependent_output);
  if (needs_values) {
    require_no_capture(op.schema().name());
    drain(current_stream());
  }
  Stack trial = replace_tensors(op, arguments, needs_values ? host_view : zeros_on_cpu);
  op.callBoxed(&trial);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!trial[i].isTensor() || !trial[i].toTensor().defined()) {
      results[i] = trial[i];
    } else if (const Tensor& shaped = trial[i].toTensor(); results[i].isNone()) {
      results[i] = make(shaped.sizes(), shaped.strides(), shaped.scalar_type());
    } else {
      resize(results[i].toTensor(), shaped.sizes(), {});
    }
  }
}

// The matrix operands of mm, bmm, addmm and baddbmm are their last two input tensors.
void truncate_operands_to_tf32(const c10::FunctionSchema& schema, Stack& arguments) {
  if (!uses_tf32 || !schema.name().ends_with("mm")) return;
  const size_t first = schema.name().find("add") == std::string::npos ? 0 : 1;
  for (const size_t i : {first, first + 1}) {
    arguments[i] = arguments[i].toTensor().view(at::kInt).bitwise_and(~0x1fff).view(at::kFloat);
  }
}

void enqueue_operator(const c10::OperatorHandle& op, Stack* stack) {
  const size_t count = op.schema().arguments().size();
  const Stack arguments(stack->end() - static_cast<ptrdiff_t>(count), stack->end());
  stack->resize(stack->size() - count);

  Stack results = written_arguments(op.schema(), arguments);
  const auto is_shaped = [](const c10::IValue& value) {
    return value.isTensor() && value.toTensor().numel() > 0;
  };
  if (!std::all_of(results.begin(), results.end(), is_shaped))
    infer_result_shapes(op, arguments, results);
  submit([op, inputs = replace_tensors(op, arguments, host_view),
          outputs = replace_tensors(op, results, host_view)] {
    Stack made = inputs;
    truncate_operands_to_tf32(op.schema(), made);
    op.callBoxed(&made);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].isTensor() && outputs[i].toTensor().defined()) {
        outputs[i].toTensor().copy_(made[i].toTensor());
      }
    }
  });
  stack->insert(stack->end(), results.begin(), results.end());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", make_contiguous);
  library.impl("empty_strided", make_strided);
  library.impl("resize_", resize);
  library.impl("_copy_from", transfer);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("unfold", at::native::unfold);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<enqueue_operator>());
}

}  // namespace

void allow_tf32(bool allowed) { uses_tf32 = allowed; }

}  // namespace tandem::test
