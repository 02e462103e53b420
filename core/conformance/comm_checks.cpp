// A group of one rank, since the checks run with no launcher.
#include "cluster/group.hpp"
#include "conformance/check.hpp"
#include "conformance/tool_checks.hpp"
#include "host/loader.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::conformance {
namespace {

using GroupCheck = void (*)(const TandemCommApi&, TandemGroup*);

void check_collectives(const TandemCommApi& api, TandemGroup* job) {
  TandemGroup* part = nullptr;
  sdk::call(api.split, job, 3, &part);
  for (TandemGroup* group : {job, part}) {
    const Group described(api, group);
    expect(described.rank() == 0 && described.ranks() == 1, "a lone process is not rank 0 of 1");
    std::vector<float> floats{1.5F, -2};
    std::vector<double> doubles{1e300, 0.1};
    sdk::call(api.sum, group, &*sdk::TensorView(floats));
    sdk::call(api.sum, group, &*sdk::TensorView(doubles));
    expect(floats == std::vector{1.5F, -2.0F} && doubles == std::vector{1e300, 0.1},
           "the sum over one rank is not its own values");
    std::string bytes = "bytes";
    sdk::call(api.broadcast, group, bytes.data(), bytes.size());
    expect(bytes == "bytes", "a broadcast changed rank 0's bytes");
  }
}

void check_messages(const TandemCommApi& api, TandemGroup* job) {
  const Group group(api, job);
  expect(!group.poll(Channel::kPolicies), "it received a message that was never sent");
  const std::vector<std::string> messages{"first", std::string(4 << 20, 'x'), "", "last"};
  for (std::string message : messages) {
    group.send(0, Channel::kRollouts, message);
    message.assign(message.size(), '?');  // `send` must have copied it
  }
  group.send(0, Channel::kPolicies, "other");
  expect(group.receive(0, Channel::kPolicies) == "other", "channels are not kept apart");
  for (const std::string& message : messages) {
    expect(group.receive(TANDEM_ANY_RANK, Channel::kRollouts) == message,
           "messages arrived changed, or out of order");
  }
}

template <GroupCheck kCheck>
void in_a_job(const Provider& provider, const Section& settings) {
  settings.finish();
  const TandemCommApi api = load_comm(provider);
  TandemGroup* job = nullptr;
  sdk::call(api.join, &job);
  kCheck(api, job);
  sdk::call(api.leave, job);
}

}  // namespace

std::vector<ToolCheck> comm_checks() {
  return {{"collectives", in_a_job<check_collectives>}, {"messages", in_a_job<check_messages>}};
}

}  // namespace tandem::conformance
