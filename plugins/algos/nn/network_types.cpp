#include "nn/network_types.hpp"

#include "nn/mlp.hpp"

namespace tandem::algos {
namespace {

const NetworkType kMlpType("mlp", [](const NetworkRequest& request) {
  return request.head(request.inputs.width);
});

template <class Registry>
sdk::Texts registered_names() {
  sdk::Texts names;
  for (const auto& [name, factory] : Registry::all()) names.push_back(name);
  return names;
}

// `role` names both the section of the settings and the observation group.
NetworkPtr read_network(const PresetSettings& settings, const char* role,
                        std::function<NetworkPtr(int)> head) {
  const sdk::Settings section = settings.section(role);
  const std::string type = section.text("type", "mlp", registered_names<NetworkType>());
  return NetworkType::all().at(type)({section, settings.group(role, role), std::move(head)});
}

NetworkPtr mlp_from(int inputs, std::vector<int> widths) {
  widths.front() = inputs;
  return make_mlp({std::move(widths)});
}

}  // namespace

NetworkPtr read_actor(const PresetSettings& settings, const sdk::Numbers& hidden,
                      const ActorMaker& make) {
  const auto with_head = [&](const std::function<NetworkPtr(int)>& head) {
    return make ? make(head) : read_network(settings, "actor", head);
  };
  const std::vector<int> widths =
      settings.widths("actor_hidden", hidden, 0, settings.args().action_width);
  sdk::Texts choices = registered_names<MemoryType>();
  choices.insert(choices.begin(), "none");
  const std::string memory = settings.text("memory", "none", choices);
  if (memory == "none") {
    if (settings.has("memory_width")) {
      settings.integer("memory_width", sdk::kRequired, {1});
      settings.warn("memory_width", "has no effect unless algorithm.memory is set, such as to gru");
    }
    return with_head([&](int inputs) { return mlp_from(inputs, widths); });
  }
  const int width =
      settings.integer("memory_width", settings.pick(256, 64, 128), {1, kMaxLayerWidth / 4});
  return with_head([&](int inputs) {
    return chain(memory, MemoryType::all().at(memory)(inputs, width), mlp_from(width, widths));
  });
}

NetworkPtr read_critic(const PresetSettings& settings, const sdk::Numbers& hidden) {
  const std::vector<int> widths = settings.widths("critic_hidden", hidden, 0, 1);
  NetworkPtr critic =
      read_network(settings, "critic", [&](int inputs) { return mlp_from(inputs, widths); });
  if (critic->sizes().hidden_width > 0) {
    settings.section("critic").reject("type",
                                      "has memory, which only an actor may have; choose another");
  }
  return critic;
}

}  // namespace tandem::algos
