#include "unitree/link.hpp"

#include <dds/dds.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <cstring>
#include <memory>

#include "unitree/layouts.hpp"

namespace deploy {
namespace {

using Qos = std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)>;

dds_entity_t created(dds_entity_t entity, const std::string& what) {
  if (entity >= 0) return entity;
  throw std::runtime_error(fmt::format("DDS cannot create {}: {}", what, dds_strretcode(entity)));
}

bool is_loopback(const std::string& interface) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::runtime_error("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_name == interface) return (entry->ifa_flags & IFF_LOOPBACK) != 0;
  }
  throw BadInput(
      fmt::format("--network: there is no interface \"{}\"; `ip link` lists them", interface));
}

// This configuration replaces CYCLONEDDS_URI's, so nothing can select another interface.
dds_entity_t create_domain(const Endpoint& endpoint) {
  // Loopback has no multicast, so there the programs look for each other at well-known ports.
  constexpr const char* kUnicast = R"(
      <Discovery>
        <ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers>
      </Discovery>)";
  const bool is_local = is_loopback(endpoint.interface);
  const std::string configuration = fmt::format(
      R"(<CycloneDDS><Domain>
           <General>
             <Interfaces><NetworkInterface name="{}"/></Interfaces>
             <AllowMulticast>{}</AllowMulticast>
           </General>{}
         </Domain></CycloneDDS>)",
      endpoint.interface, is_local ? "false" : "default", is_local ? kUnicast : "");
  return created(dds_create_domain(endpoint.domain, configuration.c_str()),
                 fmt::format("domain {} on {}, which must be up and have an address",
                             endpoint.domain, endpoint.interface));
}

// A best-effort reader matches every writer. Its history keeps brief button presses and faults.
dds_entity_t create_reader(dds_entity_t participant, dds_entity_t topic) {
  const Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), DDS_RELIABILITY_BEST_EFFORT, 0);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, 64);
  dds_qset_ignorelocal(qos.get(), DDS_IGNORELOCAL_PARTICIPANT);
  return created(dds_create_reader(participant, topic, qos.get(), nullptr), "a reader");
}

// A reliable writer matches every reader. It keeps only its last message, and never waits.
dds_entity_t create_writer(dds_entity_t participant, dds_entity_t topic) {
  const Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), DDS_RELIABILITY_RELIABLE, 0);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, 1);
  return created(dds_create_writer(participant, topic, qos.get(), nullptr), "a writer");
}

template <class Message, class Value>
void write_as(dds_entity_t writer, const Value& value) {
  Message message;
  encode(value, message);
  dds_write(writer, &message);
}

template <class Message, class Value>
std::vector<Value> take_as(dds_entity_t reader) {
  std::vector<Value> values;
  Message message;
  std::memset(&message, 0, sizeof message);  // the CRC covers the padding, which is not sent
  void* buffer = &message;
  for (dds_sample_info_t info; dds_take(reader, &buffer, &info, 1, 1) > 0;) {
    if (info.valid_data) decode(message, values.emplace_back());
  }
  return values;
}

}  // namespace

Link::Link(const Endpoint& endpoint, Family family, Side side)
    : family_(family), domain_(create_domain(endpoint)) {
  const dds_entity_t participant =
      created(dds_create_participant(endpoint.domain, nullptr, nullptr), "a participant");
  const auto topic = [&](const char* name, const dds_topic_descriptor_t& go,
                         const dds_topic_descriptor_t& hg) {
    return created(
        dds_create_topic(participant, family == Family::kGo ? &go : &hg, name, nullptr, nullptr),
        name);
  };
  const dds_entity_t commands =
      topic("rt/lowcmd", unitree_go_msg_dds__LowCmd__desc, unitree_hg_msg_dds__LowCmd__desc);
  const dds_entity_t states =
      topic("rt/lowstate", unitree_go_msg_dds__LowState__desc, unitree_hg_msg_dds__LowState__desc);
  command_reader_ = create_reader(participant, commands);
  if (side == Side::kController) state_reader_ = create_reader(participant, states);
  writer_ = create_writer(participant, side == Side::kController ? commands : states);
}

Link::~Link() { dds_delete(domain_); }

void Link::send(const LowCommand& command) const {
  family_ == Family::kGo ? write_as<GoLowCmd>(writer_, command)
                         : write_as<HgLowCmd>(writer_, command);
}

void Link::send(const LowState& state) const {
  family_ == Family::kGo ? write_as<GoLowState>(writer_, state)
                         : write_as<HgLowState>(writer_, state);
}

std::vector<LowCommand> Link::take_commands() const {
  return family_ == Family::kGo ? take_as<GoLowCmd, LowCommand>(command_reader_)
                                : take_as<HgLowCmd, LowCommand>(command_reader_);
}

std::vector<LowState> Link::take_states() const {
  return family_ == Family::kGo ? take_as<GoLowState, LowState>(state_reader_)
                                : take_as<HgLowState, LowState>(state_reader_);
}

}  // namespace deploy
