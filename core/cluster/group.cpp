#include "cluster/group.hpp"

#include "host/error.hpp"
#include "tandem/sdk/sized.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

Group::Group(const TandemCommApi& api, TandemGroup* handle)
    : api_(api), handle_(handle), info_(sdk::upgrade(api.describe(handle))) {}

Group Group::split(int part) const {
  if (ranks() == 1) return {};
  TandemGroup* made = nullptr;
  sdk::call(api_.split, handle_, part, &made);
  return {api_, made};
}

void Group::sum(const DLTensor& tensor) const {
  if (ranks() > 1) sdk::call(api_.sum, handle_, &tensor);
}

void Group::sum(std::span<double> values) const {
  sum(*sdk::TensorView(values.data(), {std::ssize(values)}));
}

bool Group::any(bool holds) const {
  double count = holds ? 1 : 0;
  sum(std::span(&count, 1));
  return count > 0;
}

std::vector<double> Group::gather(double value) const {
  std::vector<double> values(ranks());
  values[rank()] = value;
  sum(values);
  return values;
}

std::string Group::broadcast(std::string bytes) const {
  if (ranks() == 1) return bytes;
  uint64_t size = bytes.size();
  sdk::call(api_.broadcast, handle_, &size, sizeof(size));
  bytes.resize(size);
  sdk::call(api_.broadcast, handle_, bytes.data(), bytes.size());
  return bytes;
}

void Group::send(int to, Channel channel, std::string_view bytes) const {
  sdk::call(api_.send, handle_, to, static_cast<int>(channel), bytes.data(), bytes.size());
}

std::optional<Message> Group::fetch(int from, Channel channel, bool wait) const {
  std::optional<Message> message;
  const auto take = [](void* into, int32_t sender, const void* bytes, size_t size,
                       TandemError* error) {
    return sdk::guard(error, [&] {
      *static_cast<std::optional<Message>*>(into) = {sender,
                                                     {static_cast<const char*>(bytes), size}};
    });
  };
  const TandemInbox inbox{sizeof(inbox), &message, take};
  sdk::call(api_.receive, handle_, from, static_cast<int>(channel), wait ? 1 : 0, &inbox);
  if (wait && !message) throw failure("the comm plugin did not wait for a message");
  return message;
}

}  // namespace tandem
