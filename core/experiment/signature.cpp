#include "experiment/signature.hpp"

#include "experiment/changes.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kInputs = "task/inputs";
constexpr const char* kSignature = "task/signature";
constexpr std::string_view kCriticMark = "; critic";

std::string input_order(const TermList& list) {
  std::string order;
  for (const Term& term : list.terms) {
    order += fmt::format(" {}@{}", term.provider.offer->name, term.column);
  }
  return order;
}

// A command's numbers, such as its ranges or its clips, may change.
Json signature_of(const Term& term) {
  Json facts = Json::object();
  for (const auto& [key, text] : term.published) {
    if (!term.inherited.contains(key) || text.starts_with('"')) facts[key] = Json::parse(text);
  }
  if (!term.commands.empty()) facts["command"] = term.commands;
  return facts;
}

// Terms go by their place, so a label may change.
Json signature_of(const TermList& list) {
  Json terms = Json::object();
  for (const Term& term : list.terms) {
    Json& facts = terms[fmt::format("{}@{}", term.provider.offer->name, term.column)];
    facts = signature_of(term);
    facts.update({{"width", term.info.width}, {"scale", term.scale}, {"history", term.history}});
  }
  return terms;
}

// Engines round a model's numbers differently.
bool are_close(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number()) return std::abs(a.get<double>() - b.get<double>()) < 1e-5;
  if (!a.is_array() || !b.is_array()) return a == b;
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), are_close);
}

}  // namespace

Signature::Signature(const Task& task, const Json& algorithm) {
  stored_.put_text(kInputs, fmt::format("actor{}{}{}", input_order(task.actor), kCriticMark,
                                        input_order(task.critic)));
  Json action{{"term", task.action.provider.offer->name}};
  action.update(signature_of(task.action));
  action["scale"] = action.value("action_scale", Json());  // as a task file calls it
  action.erase("action_scale");
  const Json signature{
      {"task",
       {{"robot", {{"joints", task.robot.joint_names}, {"default_pos", task.robot.default_pos}}},
        {"action", action},
        {"observations",
         {{"actor", signature_of(task.actor)}, {"critic", signature_of(task.critic)}}}}},
      {"algorithm", {{"action_scale", algorithm.value("action_scale", Json())}}}};
  stored_.put_text(kSignature, one_line(signature));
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
        archive.origin, field, spelt(then), spelt(now));
  }
  return "";
}

void Signature::check(const Archive& archive, Network network) const {
  if (const std::string problem = mismatch(archive, network); !problem.empty()) {
    throw Error(TANDEM_BAD_INPUT, problem);
  }
}

}  // namespace tandem
