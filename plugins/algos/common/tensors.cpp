#include "common/tensors.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include <span>

#include "tandem/sdk/sized.hpp"

namespace tandem::algos {

using sdk::lend;

const TandemGroupTensors& group_in(const TandemExperience& experience, std::string_view name) {
  for (const TandemGroupTensors& group : std::span(experience.groups, experience.group_count)) {
    if (group.name == name) return group;
  }
  throw sdk::Error(TANDEM_FAILED, "the experience has no group " + std::string(name));
}

void back_propagate(const Tensor& loss) {
  const FullPrecision full;
  loss.backward();
}

std::vector<float> to_vector(const Tensor& tensor) {
  const Tensor floats = tensor.detach().cpu().to(at::kFloat).contiguous();
  return {floats.data_ptr<float>(), floats.data_ptr<float>() + floats.numel()};
}

void save_tensors(const NamedTensors& tensors, const TandemArchive& archive) {
  for (const auto& [name, tensor, growth] : tensors) {
    const Tensor on_host = tensor.detach().cpu().contiguous();
    sdk::call(archive.transfer, archive.context, name.c_str(), lend(on_host).get());
  }
}

void load_tensors(const NamedTensors& tensors, const TandemArchive& archive) {
  const at::NoGradGuard no_gradients;
  for (const auto& [name, tensor, growth] : tensors) {
    const bool is_scalar =
        growth.columns == Growth::kInputs && stored_shape(archive, name) == std::vector<int64_t>{};
    const Tensor on_host =
        at::empty(is_scalar ? at::IntArrayRef{} : tensor.sizes(), tensor.scalar_type());
    sdk::call(archive.transfer, archive.context, name.c_str(), lend(on_host).get());
    tensor.copy_(on_host);
  }
}

std::optional<std::vector<int64_t>> stored_shape(const TandemArchive& archive,
                                                 const std::string& name) {
  const int64_t* extents = nullptr;
  const int32_t axes = archive.shape(archive.context, name.c_str(), &extents);
  if (axes < 0) return std::nullopt;
  return std::vector<int64_t>(extents, extents + axes);
}

Peers::Peers(const TandemPeers* peers, DLDevice device) : device_(device) {
  if (peers != nullptr) peers_ = sdk::upgrade(peers);
}

void Peers::sum(const Tensor& tensor) const {
  if (peers_.ranks <= 1) return;
  sdk::call(peers_.sum, peers_.context, lend(tensor, device_).get());
}

void Peers::average(const std::vector<Tensor>& tensors) const {
  if (peers_.ranks <= 1 || tensors.empty()) return;
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> parts(tensors.size());
  std::transform(tensors.begin(), tensors.end(), parts.begin(),
                 [](const Tensor& tensor) { return tensor.view(-1); });
  const Tensor flat = parts.size() == 1 ? parts[0] : at::cat(parts);
  sum(flat);
  flat.div_(peers_.ranks);
  if (parts.size() == 1) return;
  int64_t first = 0;
  for (const Tensor& part : parts) {
    part.copy_(flat.narrow(0, first, part.size(0)));
    first += part.size(0);
  }
}

float Peers::largest(float mine) const {
  if (peers_.ranks <= 1) return mine;
  const Tensor all = at::full({peers_.ranks}, 0.0);
  all[peers_.rank] = mine;
  sum(all);
  return all.max().item<float>();
}

Moments moments(const Tensor& rows, const Peers& peers) {
  // Squared deviations are taken from the local mean, which keeps their float32 sum accurate.
  const auto count = static_cast<double>(rows.size(0));
  const Tensor local_mean = rows.mean(0);
  const Tensor squares = (rows - local_mean).square_().sum(0).cpu().to(at::kDouble);
  const Tensor mean = local_mean.cpu().to(at::kDouble);
  const Tensor sums =
      at::cat({at::full({1}, count, at::kDouble), mean * count, squares + mean.square() * count});
  peers.sum(sums);

  const auto total = sums[0].item<double>();
  const auto parts = (sums.slice(0, 1) / total).chunk(2);
  return {total, parts[0], (parts[1] - parts[0].square()).clamp_min(0)};
}

}  // namespace tandem::algos
