#include "experiment/signature.hpp"

#include <sstream>

#include "experiment/changes.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kInputs = "task/inputs";
constexpr const char* kSignature = "task/signature";
constexpr std::string_view kCriticMark = "; critic";

// As in "joint_pos@6". A term is identified by name and column, so its label may change.
std::string place_of(const ObservationGroup::PlacedTerm& placed) {
  return fmt::format("{}@{}", placed.term->provider.offer->name, placed.column);
}

std::string input_order(const Signature::Layout& layout) {
  std::string order;
  for (const auto& placed : layout) order.append(" ").append(place_of(placed));
  return order;
}

// The critic's terms that the actor lacks. Shared terms are compared with the actor's.
Signature::Layout critic_only(const Task& task) {
  Signature::Layout layout = task.critic().layout;
  const Signature::Layout& actor = task.actor().layout;
  std::erase_if(layout, [&](const auto& placed) {
    return std::any_of(actor.begin(), actor.end(),
                       [&](const auto& seen) { return seen.term == placed.term; });
  });
  return layout;
}

// Omits the non-text values inherited from commands, such as ranges or clips, which may change.
Json signature_of(const Term& term) {
  Json fields = Json::object();
  for (const auto& [key, text] : term.published) {
    if (!term.inherited.contains(key) || text.starts_with('"')) fields[key] = Json::parse(text);
  }
  if (fields.value("expr", Json()).is_string()) {
    std::erase_if(fields["expr"].get_ref<std::string&>(),
                  [](unsigned char c) { return std::isspace(c) != 0; });
  }
  if (!term.commands.empty()) fields["command"] = term.commands;
  return fields;
}

Json observation_signature(const Term& term) {
  Json fields = signature_of(term);
  fields.update(
      {{"width", term.info.width}, {"scale", term.scale_as_json()}, {"history", term.history}});
  return fields;
}

Json action_signature(const Term& term) {
  Json fields{{"term", term.provider.offer->name}};
  fields.update(signature_of(term));
  fields["scale"] = fields.value("action_scale", Json());  // as a task file calls it
  fields.erase("action_scale");
  return fields;
}

Json signature_of(const Signature::Layout& layout) {
  Json terms = Json::object();
  for (const auto& placed : layout) terms[place_of(placed)] = observation_signature(*placed.term);
  return terms;
}

}  // namespace

bool are_close(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number()) return std::abs(a.get<double>() - b.get<double>()) < 1e-5;
  if (a.is_number() && b.is_array()) {
    return !b.empty() && std::all_of(b.begin(), b.end(), std::bind_front(are_close, a));
  }
  if (a.is_array() && b.is_number()) return are_close(b, a);
  if (!a.is_structured() || a.type() != b.type() || a.size() != b.size()) return a == b;
  if (a.is_array()) return std::equal(a.begin(), a.end(), b.begin(), are_close);
  return std::all_of(a.items().begin(), a.items().end(), [&](const auto& item) {
    return b.contains(item.key()) && are_close(item.value(), b[item.key()]);
  });
}

Signature::Signature(const Task& task, const Json& algorithm, const Layout& actor) {
  const Layout critic = critic_only(task);
  stored_.put_text(
      kInputs, fmt::format("actor{}{}{}", input_order(actor), kCriticMark, input_order(critic)));
  Json actions;
  for (const Term& term : task.actions.terms) actions.push_back(action_signature(term));
  const Json signature{
      {"task",
       {{"robot", {{"joints", task.robot.joint_names}, {"default_pos", task.robot.default_pos}}},
        {"action", actions.size() == 1 ? actions[0] : actions},
        {"observations", {{"actor", signature_of(actor)}, {"critic", signature_of(critic)}}}}},
      {"algorithm", {{"action_scale", algorithm.value("action_scale", Json())}}}};
  stored_.put_text(kSignature, one_line(signature));
}

Signature::Layout Signature::find_stored_inputs(const Task& task, const Archive& archive) {
  const std::string& both = archive.at(kInputs).bytes;
  std::istringstream places(both.substr(0, both.find(kCriticMark)));
  const Json stored =
      archive.tensors.contains(kSignature)
          ? Json::parse(archive.at(kSignature).bytes).at("task").at("observations").at("actor")
          : Json::object();
  const Layout& all = task.actor().layout;
  Layout found;
  auto next = all.begin();
  std::string place;
  places >> place;  // the word "actor"
  while (places >> place) {
    const auto has_name = [&](const auto& placed) {
      return place.starts_with(placed.term->provider.offer->name + "@");
    };
    // If several terms have this name, prefer one with the same settings.
    auto match = std::find_if(next, all.end(), [&](const auto& placed) {
      return has_name(placed) && stored.value(place, Json()) == observation_signature(*placed.term);
    });
    if (match == all.end()) match = std::find_if(next, all.end(), has_name);
    if (match == all.end()) return {};
    found.push_back(*match);
    next = match + 1;
  }
  return found;
}

Archive Signature::stored_in(const Archive& archive) {
  Archive stored;
  stored.tensors[kInputs] = archive.at(kInputs);
  if (archive.tensors.contains(kSignature)) stored.tensors[kSignature] = archive.at(kSignature);
  return stored;
}

std::string Signature::mismatch(const Archive& archive, Network network) const {
  const auto order_in = [&](const Archive& source) {
    const std::string& both = source.at(kInputs).bytes;
    return network == Network::kCritic ? both : both.substr(0, both.find(kCriticMark));
  };
  if (order_in(archive) != order_in(stored_)) {
    return fmt::format(
        "{} was trained on other observations; list task.observations as they were.\n  then: {}\n"
        "  now:  {}",
        archive.origin, order_in(archive), order_in(stored_));
  }
  if (!archive.tensors.contains(kSignature)) return "";
  for (const auto& [field, then, now] : find_changes(Json::parse(archive.at(kSignature).bytes),
                                                     Json::parse(stored_.at(kSignature).bytes))) {
    const bool is_critics = field.starts_with("task.observations.critic.");
    if (are_close(then, now) || (is_critics && network == Network::kActor)) continue;
    return fmt::format(
        "{} was trained with another {}, and would act wrongly; set it as it was.\n  then: {}\n"
        "  now:  {}",
        archive.origin, field, format_setting(then), format_setting(now));
  }
  return "";
}

void Signature::check(const Archive& archive, Network network) const {
  if (const std::string problem = mismatch(archive, network); !problem.empty()) {
    throw Error(TANDEM_BAD_INPUT, problem);
  }
}

}  // namespace tandem
