#include "pipeline/peers.hpp"

#include "host/error.hpp"
#include "host/stopwatch.hpp"

namespace tandem {

Peers::Peers(const Group& learners, const Device& device, bool device_sums)
    : learners_(learners),
      device_(device),
      table_{sizeof(table_), this, learners.rank(), learners.ranks(),
             [](void* peers, const DLTensor* tensor, TandemError* error) {
               return sdk::guard(error, [&] { static_cast<Peers*>(peers)->sum(*tensor); });
             }} {
  if (learners.ranks() == 1) return;
  const bool can = device_sums && device.api().join_team != nullptr;
  if (!learners.any(!can)) form_team();
}

void Peers::form_team() {
  const TandemAcceleratorApi& api = device_.api();
  TandemTeamKey key{};
  const auto all_succeed = [&](const auto& step) {
    TandemError error{};
    const TandemStatus status = sdk::guard(&error, step);
    if (status != TANDEM_OK && status != TANDEM_UNSUPPORTED) throw Error(status, error.message);
    if (status != TANDEM_OK) warn(fmt::format("sums go through the hosts: {}", error.message));
    return !learners_.any(status != TANDEM_OK);
  };
  const auto make_key = [&] {
    if (learners_.rank() == 0) sdk::call(api.make_team_key, device_.handle(), &key);
  };
  const auto join = [&] {
    learners_.broadcast({key.bytes, sizeof(key.bytes)}).copy(key.bytes, sizeof(key.bytes));
    team_ = create(api.leave_team, api.join_team, device_.handle(), &key, learners_.rank(),
                   learners_.ranks());
  };
  if (!all_succeed(make_key) || !all_succeed(join)) team_.reset();
}

void Peers::sum(const DLTensor& tensor) {
  const Stopwatch watch;
  if (tensor.device.device_type == kDLCPU) {
    learners_.sum(tensor);
  } else if (team_) {
    sdk::call(device_.api().sum, device_.stream(), team_.get(), &tensor);
  } else {
    sum_through_host(tensor);
  }
  cost_.calls += 1;
  cost_.bytes += static_cast<double>(sdk::byte_size(tensor));
  cost_.seconds += watch.seconds();
}

void Peers::sum_through_host(const DLTensor& tensor) {
  if (!sdk::same_dtype(tensor.dtype, sdk::dtype_of<float>())) {
    throw failure("the algorithm sums a tensor on the device that is not float32");
  }
  const auto count = static_cast<int64_t>(sdk::byte_size(tensor) / sizeof(float));
  if (!staging_ || staging_->tensor().shape[0] < count) {
    device_.synchronize();  // the previous sum's copy may still be in flight
    staging_.emplace(device_, TANDEM_MEMORY_HOST, tensor.dtype, std::vector{count});
  }
  const sdk::TensorView on_host(staging_->tensor().data, tensor.dtype, sdk::shape_of(tensor));
  device_.copy(device_.stream(), tensor, *on_host);
  device_.synchronize();
  learners_.sum(*on_host);
  device_.copy(device_.stream(), *on_host, tensor);
}

}  // namespace tandem
